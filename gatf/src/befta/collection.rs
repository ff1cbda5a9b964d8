//! How an expected array is compared, which its first element may say.

use std::collections::HashSet;

use super::placeholder::Placeholder;
use crate::diagnostic::Problem;
use crate::value::{Fit, Matcher, Step, Value, equal, unpaired};

const KEYS: [&str; 3] = ["__operator__", "__ordering__", "__elementId__"];

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Equivalent,
    /// Every actual element is listed.
    Subset,
    /// Every listed element is there.
    Superset,
}

pub(super) struct Collection<'v> {
    items: &'v [Value<'v>],
    operator: Operator,
    is_ordered: bool,
    id: Option<&'v str>,
}

fn is_directive(keys: &[&str]) -> bool {
    keys.iter().any(|key| key.starts_with("__"))
}

/// Of the keys of an array's first element.
pub(super) fn stray_key(keys: &[&str]) -> Option<Problem> {
    let key = keys.iter().find(|key| is_directive(keys) && !KEYS.contains(key))?;
    let problem = Problem::new(format!("this element says how the array is compared, and `{key}` means nothing there"));
    Some(problem.suggest(key, KEYS))
}

impl<'v> Collection<'v> {
    pub(super) fn read(written: &'v [Value<'v>], is_ordered_by_default: bool) -> Result<Self, String> {
        let keys = Vec::from_iter(written.iter().take(1).flat_map(Value::members).map(|(key, _)| &**key));
        let (directive, items) = written.split_at(usize::from(is_directive(&keys)));
        // It is misspelt, or data such as `__typename` that would go unchecked.
        if let Some(problem) = stray_key(&keys) {
            return Err(problem.message);
        }
        let [operator, ordering, id] = KEYS.map(|key| directive.first().and_then(|directive| directive.get(key)));
        let word = |value: &Value| value.text().unwrap_or_default().trim().to_ascii_lowercase();
        let operator = match operator.map(word).as_deref() {
            None | Some("equivalent") => Operator::Equivalent,
            Some("subset") => Operator::Subset,
            Some("superset") => Operator::Superset,
            Some(other) => return Err(format!("`{}` is equivalent, subset or superset, not `{other}`", KEYS[0])),
        };
        let is_plain = |item: &Value| matches!(item, Value::String(_) | Value::Number(_));
        let is_ordered = match ordering.map(word).as_deref() {
            None => is_ordered_by_default && !items.iter().all(is_plain),
            Some("ordered") => true,
            Some("unordered") => false,
            Some(other) => return Err(format!("`{}` is ordered or unordered, not `{other}`", KEYS[1])),
        };
        Ok(Self { items, operator, is_ordered, id: id.and_then(Value::as_str) })
    }

    pub(super) fn compare(&self, matcher: &mut Matcher<'_>, actual: &[Value]) -> bool {
        let quiet = matcher.quiet();
        let fits = |wanted: &Value, found: &Value| quiet.fits(Fit::Equal, wanted, Some(found));
        let (lacking, extra) = match (self.is_ordered, self.operator) {
            (true, Operator::Equivalent) => return matcher.arrays(Fit::Equal, self.items, actual),
            (true, Operator::Superset) => (out_of_order(self.items, actual, &fits), Vec::new()),
            (true, Operator::Subset) => (Vec::new(), out_of_order(actual, self.items, &|a, b| fits(b, a))),
            (false, _) => unpaired(self.items, actual, &fits),
        };
        let holds = (lacking.is_empty() || self.operator == Operator::Subset)
            && (extra.is_empty() || self.operator == Operator::Superset);
        if !holds && !matcher.is_quiet() {
            self.explain(matcher, actual, lacking, extra);
        }
        holds
    }

    /// Elements that were left over, but have the same id, are shown by how they differ.
    fn explain(&self, matcher: &mut Matcher<'_>, actual: &[Value], lacking: Vec<usize>, mut extra: Vec<usize>) {
        let (id, is_only_pair) = (self.id_fields(), lacking.len() == 1 && extra.len() == 1);
        let order = if self.is_ordered { " in this order" } else { "" };
        for wanted in lacking.into_iter().map(|index| &self.items[index]) {
            let likeness = |found: usize| {
                let is_shared = |path: &&Vec<String>| {
                    at(wanted, path).zip(at(&actual[found], path)).is_some_and(|(own, other)| equal(own, other))
                };
                id.iter().filter(is_shared).count()
            };
            let nearest = (0..extra.len()).max_by_key(|&place| likeness(extra[place]));
            if let Some(place) = nearest.filter(|&place| is_only_pair || likeness(extra[place]) > 0) {
                let found = extra.remove(place);
                matcher
                    .at(&|| Step::Index(found), &mut |matcher| matcher.compare(Fit::Equal, wanted, actual.get(found)));
            } else if self.operator != Operator::Subset {
                matcher.differ(Some(wanted), None, Some(&format!("no element is left that matches{order}")));
            }
        }
        for found in extra.into_iter().filter(|_| self.operator != Operator::Superset) {
            let why = format!("the element is not listed{order}");
            matcher.at(&|| Step::Index(found), &mut |matcher| matcher.differ(None, actual.get(found), Some(&why)));
        }
    }

    /// Each as its keys. Unless they are named, those whose fixed values set all expected elements apart.
    fn id_fields(&self) -> Vec<Vec<String>> {
        if let Some(fields) = self.id {
            let keys =
                |field: &str| field.trim().replace("\\.", "\0").split('.').map(|key| key.replace('\0', ".")).collect();
            return fields.split(',').map(keys).collect();
        }
        let is_fixed = |value: &&Value| match value {
            Value::String(text) => Placeholder::parse(text).is_none(),
            other => matches!(other, Value::Number(_) | Value::Bool(_)),
        };
        let sets_apart = |key: &String| {
            let values = self.items.iter().filter_map(|item| item.get(key).filter(is_fixed));
            values.map(Value::to_string).collect::<HashSet<_>>().len() == self.items.len()
        };
        let keys = self.items.iter().take(1).flat_map(Value::members).map(|(key, _)| key.to_string());
        keys.filter(sets_apart).map(|key| vec![key]).collect()
    }
}

fn at<'v>(value: &'v Value<'v>, keys: &[String]) -> Option<&'v Value<'v>> {
    keys.iter().try_fold(value, |value, key| value.get(key))
}

/// Those of `part` that do not follow one another in `whole`.
fn out_of_order(part: &[Value], mut whole: &[Value], fits: &dyn Fn(&Value, &Value) -> bool) -> Vec<usize> {
    let is_lacking = |index: &usize| {
        let found = whole.iter().position(|other| fits(&part[*index], other));
        found.map(|place| whole = &whole[place + 1..]).is_none()
    };
    (0..part.len()).filter(is_lacking).collect()
}
