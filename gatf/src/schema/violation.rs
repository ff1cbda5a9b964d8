//! Says where a value breaks its schema and how, without giving away secrets.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;

use super::document::steps;
use crate::diagnostic::{KEPT_BYTES, clip};
use crate::secrets::is_secret_name;
use crate::value::{Tree, Value};

/// A longer value would push what is wrong with it out of sight.
const SHORT_BYTES: usize = 60;

pub(super) struct Violation<'e> {
    error: &'e ValidationError<'e>,
    /// The innermost `oneOf` or `anyOf` around it, and how many branches that has.
    choice: Option<(&'e str, usize)>,
}

/// The errors, with each failed `oneOf` and `anyOf` replaced by the errors of its nearest branch.
pub(super) fn violations<'e>(errors: &'e [ValidationError<'e>]) -> Vec<Violation<'e>> {
    let mut found = Vec::new();
    for error in errors {
        let branches = match error.kind() {
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => &context[..],
            _ => &[],
        };
        let failed = branches.iter().map(|branch| violations(branch)).filter(|branch| !branch.is_empty());
        match failed.min_by_key(|branch| distance(branch, error.instance_path().as_str())) {
            Some(nearest) => found.extend(nearest.into_iter().map(|inner| Violation {
                choice: inner.choice.or(Some((error.kind().keyword(), branches.len()))),
                ..inner
            })),
            None => found.push(Violation { error, choice: None }),
        }
    }
    found
}

/// A branch for another type is farthest, then one whose tag, such as `"kind": "cat"`, differs.
fn distance(branch: &[Violation<'_>], pointer: &str) -> (bool, bool, usize) {
    let (mut other_type, mut other_tag) = (false, false);
    for Violation { error, .. } in branch {
        let depth = error.instance_path().as_str().get(pointer.len()..).unwrap_or_default().matches('/').count();
        match error.kind() {
            Kind::Type { .. } | Kind::FalseSchema => other_type |= depth == 0,
            Kind::Constant { .. } => other_tag |= depth <= 1,
            Kind::Enum { options } => other_tag |= depth <= 1 && options.get(1).is_none(),
            _ => {}
        }
    }
    (other_type, other_tag, branch.len())
}

impl Violation<'_> {
    pub(super) fn describe(&self, root: &Value<'_>, hide_values: bool) -> String {
        let pointer = self.error.instance_path().as_str();
        let hidden = hide_values || steps(pointer).any(|step| is_secret_name(&step));
        // The error's own copy has lost the digits as they were written.
        let value = steps(pointer)
            .try_fold(root, |value, step| value.get(&step).or_else(|| value.items()?.get(step.parse::<usize>().ok()?)));
        // Objects and arrays are never shown, since a secret may lie anywhere within.
        let (subject, long) = match value {
            Some(Value::Object(_)) => ("the object".to_owned(), None),
            Some(Value::Array(_)) => ("the array".to_owned(), None),
            Some(value) if !hidden => match value.to_string() {
                text if text.len() <= SHORT_BYTES => (text, None),
                text => ("the value".to_owned(), Some(text)),
            },
            _ => ("the value".to_owned(), None),
        };
        let wrong = match self.error.kind() {
            Kind::Constant { expected_value } => format!("{subject} is not {expected_value}"),
            Kind::Contains => "no item fits the schema under `contains`".to_owned(),
            Kind::FalseSchema => format!("{subject} is not allowed here"),
            Kind::Not { schema } if schema["writeOnly"] == true => {
                return format!("`{pointer}`: this property is `writeOnly`, so no response may hold it");
            }
            Kind::Not { .. } => format!("{subject} fits the schema under `not`"),
            Kind::PropertyNames { error } => format!("the name {error}"),
            Kind::Required { property } => format!("the required property {property} is missing"),
            _ => self.error.masked_with(subject).to_string(),
        };
        let mut text = if pointer.is_empty() { format!("the root: {wrong}") } else { format!("`{pointer}`: {wrong}") };
        if let Some((keyword, count @ 2..)) = self.choice {
            text += &format!(" (in the nearest of the {count} branches of `{keyword}`)");
        }
        // It comes last, where it is cut short once its secrets have been masked.
        if let Some(long) = long {
            text += &format!("; it is {}", clip(&long, KEPT_BYTES));
        }
        text
    }
}

/// The most telling part of an error.
pub(super) fn first<'e>(error: &'e ValidationError<'e>) -> &'e ValidationError<'e> {
    violations(std::slice::from_ref(error)).first().map_or(error, |violation| violation.error)
}
