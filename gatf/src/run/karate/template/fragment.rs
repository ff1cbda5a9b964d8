//! What `th:insert` and `th:replace` name: `file`, or `~{file :: part}`.

use std::path::Path;

use super::super::Res;
use super::html::{self, Attribute, Element, Node};
use super::{Renderer, Surroundings};
use crate::diagnostic::SourceFile;

pub(super) fn file_name(written: &str) -> String {
    if Path::new(written).extension().is_some() { written.to_owned() } else { format!("{written}.html") }
}

impl Renderer<'_> {
    pub(super) fn fragment(&mut self, attribute: &Attribute<'_>, around: &Surroundings) -> Res<()> {
        let mut written = attribute.value.trim().to_owned();
        if written.starts_with(['$', '\'', '`', '|']) {
            written = self.value_of(attribute, around)?.text()?;
        }
        let written = written.strip_prefix("~{").and_then(|rest| rest.strip_suffix('}')).unwrap_or(&written);
        let (file, part) = written.split_once("::").map_or((written, None), |(file, part)| (file, Some(part.trim())));
        let source = self.source_of(file.trim()).map_err(|fault| self.blame(fault, &attribute.span))?;
        let nodes = html::parse(&source.text).map_err(|problem| problem.in_file(&source))?;
        let mut parts = Vec::new();
        if let Some(part) = part {
            select(&nodes, part, &mut parts);
            if parts.is_empty() {
                return Err(self.blame(format!("the template has no fragment `{part}`"), &attribute.span));
            }
        }
        let outer = std::mem::replace(&mut self.source, source.clone());
        let written = match part {
            Some(_) => parts.into_iter().try_for_each(|element| self.element(element, "", around)),
            None => self.nodes(&nodes, around),
        };
        self.source = outer;
        written.map_err(|fault| self.blame(fault, &attribute.span))
    }

    /// A path is taken from this template, and else as `read` takes it.
    fn source_of(&self, file: &str) -> Res<std::sync::Arc<SourceFile>> {
        if matches!(file, "" | "this") {
            return Ok(self.source.clone());
        }
        let (name, own) = (file_name(file), &self.source.path);
        let beside = own.is_file().then(|| self.session.stage.config().karate_file(&name, &[own]).ok()).flatten();
        Ok(SourceFile::read(&beside.map_or_else(|| self.session.find_file(&name), Ok)?)?)
    }
}

/// By `th:fragment`, `#id` or tag.
fn select<'a>(nodes: &'a [Node<'a>], part: &str, found: &mut Vec<&'a Element<'a>>) {
    for node in nodes {
        let Node::Element(element) = node else { continue };
        let has = |name, value| element.attribute(name).is_some_and(|own| own.value.trim() == value);
        if has("th:fragment", part) || element.name == part || part.strip_prefix('#').is_some_and(|id| has("id", id)) {
            found.push(element);
        } else {
            select(&element.children, part, found);
        }
    }
}
