//! What a case calls before and after its request.

use crate::diagnostic::{Problem, Spanned};
use crate::template::Template;

/// A call of a Rust step, as `before` and `after` write it: `name`, or `name(200, 'a, b', ${variable})`.
pub(crate) struct StepCall {
    pub(crate) name: String,
    pub(crate) arguments: Vec<Template>,
}

impl StepCall {
    /// Arguments are split before they are expanded, so a variable's value is always one.
    pub(crate) fn parse(text: &str, template: &dyn Fn(&str) -> Result<Template, Problem>) -> Result<Self, Problem> {
        let malformed = || Problem::new(format!("`{text}` is not a step's `name` or `name(argument, …)`"));
        let (name, mut rest) = match text.split_once('(') {
            Some((name, rest)) => (name.trim(), rest.strip_suffix(')').ok_or_else(malformed)?.trim()),
            None => (text, ""),
        };
        let mut arguments = Vec::new();
        while !rest.is_empty() {
            let end = super::check::bare_comma(rest);
            let written = rest[..end].trim();
            let quote = written.chars().next().filter(|first| matches!(first, '"' | '\''));
            let value = match quote {
                Some(quote) => written[1..]
                    .strip_suffix(quote)
                    .ok_or_else(malformed)?
                    .replace(&format!("\\{quote}"), &quote.to_string()),
                None => written.to_owned(),
            };
            arguments.push(template(&value)?);
            rest = rest.get(end + 1..).unwrap_or_default();
        }
        Ok(Self { name: name.to_owned(), arguments })
    }
}

/// The names of the data source hooks around a case.
#[derive(Default)]
pub(crate) struct DataHooks {
    pub(crate) before: Option<Box<Spanned<String>>>,
    pub(crate) after: Option<Box<Spanned<String>>>,
}

impl DataHooks {
    pub(crate) fn names(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.before.as_deref().into_iter().chain(self.after.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_split_at_bare_commas() {
        let parse = |text| StepCall::parse(text, &|argument| Ok(Template::parse(argument)?));
        let call = parse(r#"mock (/a, 'b, \'c\'', {"d": 1, "e": [2, 3]}, "")"#).unwrap();
        let arguments: Vec<_> = call.arguments.iter().map(|argument| argument.as_literal().unwrap()).collect();
        assert_eq!((&*call.name, arguments), ("mock", vec!["/a", "b, 'c'", r#"{"d": 1, "e": [2, 3]}"#, ""]));
        assert!(parse("mock('a)").is_err() && parse("mock(a").is_err());
    }
}
