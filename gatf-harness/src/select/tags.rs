//! Tag expressions: `smoke and not (slow or @db)`.

use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

const MAX_DEPTH: usize = 64;

/// A condition on a set of tags. `not` binds tightest, then `and`, then `or`; a comma is `or`,
/// and `~@tag` is `not tag`.
#[derive(Clone, Debug)]
pub struct TagExpression(Node);

#[derive(Clone, Debug)]
enum Node {
    Tag(String),
    Not(Box<Node>),
    All(Vec<Node>),
    Any(Vec<Node>),
}

impl TagExpression {
    /// Whether these tags, written without `@`, fit.
    pub fn matches(&self, tags: &[String]) -> bool {
        self.0.matches(tags)
    }
}

impl Node {
    fn matches(&self, tags: &[String]) -> bool {
        match self {
            Self::Tag(tag) => tags.contains(tag),
            Self::Not(inner) => !inner.matches(tags),
            Self::All(all) => all.iter().all(|node| node.matches(tags)),
            Self::Any(any) => any.iter().any(|node| node.matches(tags)),
        }
    }
}

impl FromStr for TagExpression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spaced = text.replace('(', " ( ").replace(')', " ) ").replace(',', " or ");
        let mut words = spaced.split_whitespace().peekable();
        let parsed = any(&mut words, 0).and_then(|node| match words.next() {
            None => Ok(Self(node)),
            Some(word) => Err(format!("expected `and` or `or` before `{word}`")),
        });
        parsed.map_err(|cause| format!("in `{text}`: {cause}"))
    }
}

type Words<'a> = Peekable<SplitWhitespace<'a>>;

fn take(words: &mut Words<'_>, keyword: &str) -> bool {
    words.next_if(|word| word.eq_ignore_ascii_case(keyword)).is_some()
}

fn any(words: &mut Words<'_>, depth: usize) -> Result<Node, String> {
    let mut choices = Vec::new();
    loop {
        let mut all = vec![operand(words, depth)?];
        while take(words, "and") {
            all.push(operand(words, depth)?);
        }
        choices.push(Node::All(all));
        if !take(words, "or") {
            return Ok(Node::Any(choices));
        }
    }
}

fn operand(words: &mut Words<'_>, depth: usize) -> Result<Node, String> {
    if depth > MAX_DEPTH {
        return Err(format!("nested more than {MAX_DEPTH} deep"));
    }
    if take(words, "not") {
        return Ok(Node::Not(Box::new(operand(words, depth + 1)?)));
    }
    if take(words, "(") {
        let inner = any(words, depth + 1)?;
        return if take(words, ")") { Ok(inner) } else { Err("a `(` is never closed".into()) };
    }
    let word = words.next().ok_or("expected a tag at the end")?;
    if let Some(tag) = word.strip_prefix('~').filter(|tag| tag.starts_with('@')) {
        return Ok(Node::Not(Box::new(operand(&mut tag.split_whitespace().peekable(), depth + 1)?)));
    }
    let tag = word.strip_prefix('@').unwrap_or(word);
    // `!slow` or `~slow` would otherwise be a tag that nothing has, and select nothing in silence.
    let is_tag = tag.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && tag.chars().all(|c| c.is_alphanumeric() || "_.:-=*".contains(c));
    if is_tag && !["and", "or"].contains(&word) {
        Ok(Node::Tag(tag.to_owned()))
    } else {
        Err(format!("`{word}` is not a tag; the operators are `and`, `or` and `not`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(expression: &str, tags: &[&str]) -> bool {
        let tags: Vec<_> = tags.iter().map(|tag| tag.to_string()).collect();
        expression.parse::<TagExpression>().unwrap().matches(&tags)
    }

    #[test]
    fn precedence() {
        assert!(check("a or b and c", &["a"]));
        assert!(!check("(a or b) and c", &["a"]));
        assert!(check("@a AND not @b", &["a"]));
        assert!(!check("not a and b", &["a", "b"]));
        assert!(check("x,flow:pay", &["flow:pay"]));
        assert!(check("~@slow and @env=qa", &["env=qa"]) && !check("~@slow", &["slow"]));
        assert!(!check("smoke", &["smoke-test"]));
    }

    #[test]
    fn malformed_expressions_are_refused() {
        for text in ["", "a b", "a and", "(a", "a)", "!a", "~a", "a && b", "or", &"(".repeat(1000)] {
            assert!(text.parse::<TagExpression>().is_err(), "{text}");
        }
    }
}
