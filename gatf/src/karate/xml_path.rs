//! Reads, writes and removes by XPath.

use super::expression::outside_quotes;
use super::xml::{Child, Element, with_document};
use crate::query::xpath::{Hit, Selection, XPath};

/// A position past this is a slip, and would fill the memory with empty elements.
const MOST_CREATED: usize = 100_000;

impl Element {
    pub(crate) fn select(&self, path: &str) -> Result<Selection, String> {
        let parsed = XPath::standard(path).map_err(|cause| format!("`{path}` is not a valid XPath: {cause}"))?;
        with_document(&self.to_string(), |document| parsed.select(document))?
    }

    fn hits(&self, path: &str) -> Result<Vec<Hit>, String> {
        if let Selection::Nodes(hits) = self.select(path)? {
            Ok(hits)
        } else {
            Err(format!("`{path}` selects no nodes"))
        }
    }

    pub(crate) fn at(&self, places: &[usize]) -> &Element {
        places.iter().fold(self, |element, &place| element.elements().nth(place).unwrap_or(element))
    }

    /// Where the element of this place among the elements is among all children.
    fn position(&self, place: usize) -> Option<usize> {
        (0..self.children.len()).filter(|&index| matches!(self.children[index], Child::Element(_))).nth(place)
    }

    fn at_mut(&mut self, places: &[usize]) -> Option<&mut Element> {
        let [first, rest @ ..] = places else { return Some(self) };
        let index = self.position(*first)?;
        if let Child::Element(child) = &mut self.children[index] { child.at_mut(rest) } else { None }
    }

    /// The root that a path starts with.
    pub(crate) fn root_of(path: &str) -> Result<Self, String> {
        let name = path.split('/').nth(1).map(|step| step.split('[').next().unwrap_or(step));
        name.filter(|name| !name.is_empty()).map(Self::new).ok_or_else(|| format!("`{path}` names no root element"))
    }

    /// Sets the text of the first node, or adds an element to it. What is missing of the path is made.
    pub(crate) fn set(&mut self, path: &str, value: Child) -> Result<(), String> {
        let Hit { element, attribute, .. } = self.find_or_make(path)?;
        let target = self.at_mut(&element).ok_or("the node has gone")?;
        match (attribute, value) {
            (Some(name), value) => {
                let text = match value {
                    Child::Element(element) => element.to_string(),
                    Child::Text(text) | Child::Data(text) => text,
                };
                target.attributes.retain(|(own, _)| *own != name);
                target.attributes.push((name, text));
            }
            (None, value) => {
                target.children.retain(|child| matches!((child, &value), (Child::Element(_), Child::Element(_))));
                target.children.push(value);
            }
        }
        Ok(())
    }

    fn find_or_make(&mut self, path: &str) -> Result<Hit, String> {
        // A prefix that the document lacks is an error to XPath, but here it is the name of a node to make.
        let is_new = |step: &str| {
            step.split_once(':')
                .is_some_and(|(prefix, _)| !self.to_string().contains(&format!("{}:", prefix.trim_start_matches('@'))))
        };
        if !path.split('/').any(is_new)
            && let Some(hit) = self.hits(path)?.into_iter().next()
        {
            return Ok(hit);
        }
        let cannot = || format!("nothing is at `{path}`, and it cannot be made below <{}>", self.name);
        let slash = outside_quotes(path)
            .filter(|&at| path.as_bytes()[at] == b'/')
            .last()
            .filter(|&at| at > 0)
            .ok_or_else(cannot)?;
        let (parent, step) = (&path[..slash], &path[slash + 1..]);
        let (name, count) = match step.strip_suffix(']').and_then(|step| step.split_once('[')) {
            Some((name, count)) => {
                (name, count.trim().parse().ok().filter(|count| (1..=MOST_CREATED).contains(count)).ok_or_else(cannot)?)
            }
            None => (step, 1),
        };
        if parent.ends_with('/') || name.is_empty() || name.contains(['*', '(']) {
            return Err(cannot());
        }
        let mut element = self.find_or_make(parent)?.element;
        if let Some(attribute) = name.strip_prefix('@') {
            return Ok(Hit { element, attribute: Some(attribute.to_owned()), text: None });
        }
        let parent = self.at_mut(&element).ok_or("the node has gone")?;
        let is_named = |own: &&Element| own.name == name || own.name.rsplit(':').next() == Some(name);
        let lacking = count.saturating_sub(parent.elements().filter(is_named).count()).max(1);
        parent.children.retain(|child| matches!(child, Child::Element(_)));
        parent.children.extend(std::iter::repeat_n(Child::Element(Self::new(name)), lacking));
        element.push(parent.children.len() - 1);
        Ok(Hit { element, attribute: None, text: None })
    }

    /// The first node, if there is one.
    pub(crate) fn remove(&mut self, path: &str) -> Result<(), String> {
        let Some(Hit { mut element, attribute, text }) = self.hits(path)?.into_iter().next() else { return Ok(()) };
        let place =
            if text.is_none() { Some(element.pop().ok_or("the root element cannot be removed")?) } else { None };
        let owner = self.at_mut(&element).ok_or("the node has gone")?;
        match (place.and_then(|place| owner.position(place)), attribute) {
            (Some(index), _) => drop(owner.children.remove(index)),
            (_, Some(name)) => owner.attributes.retain(|(own, _)| *own != name),
            _ => owner.children.retain(|child| matches!(child, Child::Element(_))),
        }
        Ok(())
    }
}
