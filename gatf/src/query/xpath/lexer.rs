//! Splits an expression into tokens, and turns GATF's dots into slashes on the way.

use super::syntax::Operator;
use super::value::is_space;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'s> {
    /// A name with an optional prefix. The local part may be `*`.
    Name(Option<&'s str>, &'s str),
    Literal(&'s str),
    Number(f64),
    Operator(Operator),
    /// Punctuation in its standard spelling, so a dot between steps is `/`.
    Symbol(&'static str),
}

impl Token<'_> {
    /// What follows an operand is read differently: `*` multiplies, `div` divides and a dot separates steps.
    fn ends_operand(self) -> bool {
        matches!(self, Token::Name(..) | Token::Literal(_) | Token::Number(_) | Token::Symbol(")" | "]" | "." | ".."))
    }
}

/// A token and the text it was read from.
#[derive(Debug, Clone, Copy)]
pub struct Lexeme<'s> {
    pub token: Token<'s>,
    pub text: &'s str,
    pub offset: usize,
}

/// With `dotted`, dots outside brackets may stand for slashes.
pub fn tokenize(source: &str, dotted: bool) -> Result<Vec<Lexeme<'_>>, String> {
    let mut lexemes: Vec<Lexeme> = Vec::new();
    let mut brackets = 0_usize;
    let mut rest = source.trim_start_matches(is_space);
    while !rest.is_empty() {
        let after_operand = lexemes.last().is_some_and(|last| last.token.ends_operand());
        let (token, length) = leading_token(rest, after_operand, dotted && brackets == 0)?;
        match token {
            Token::Symbol("[") => brackets += 1,
            Token::Symbol("]") => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        lexemes.push(Lexeme { token, text: &rest[..length], offset: source.len() - rest.len() });
        rest = rest[length..].trim_start_matches(is_space);
    }
    Ok(lexemes)
}

/// The token that `text` starts with, and its length. `dotted` is true where dots may stand for slashes.
fn leading_token(text: &str, after_operand: bool, dotted: bool) -> Result<(Token<'_>, usize), String> {
    const SYMBOLS: [&str; 12] = ["//", "/", "..", ".", "::", "(", ")", "[", "]", "@", ",", "|"];

    if dotted && let Some(after_dot) = text.strip_prefix('.') {
        let (symbol, next) = after_dot.strip_prefix('.').map_or(("/", after_dot), |next| ("//", next));
        // Anywhere else, `.` and `..` keep their meaning as steps, and `.5` is a number.
        if after_operand || next.starts_with(|c| starts_name(c) || c == '@' || c == '*') {
            return Ok((Token::Symbol(symbol), symbol.len()));
        }
    }
    if let Some(number) = leading_number(text) {
        return Ok(number);
    }
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    if let Some((prefix, local)) = leading_name(text, dotted) {
        let length = prefix.map_or(0, |prefix| prefix.len() + 1) + local.len();
        let operator = Operator::SPELLINGS.iter().find(|(spelling, _)| after_operand && *spelling == &text[..length]);
        return Ok((operator.map_or(Token::Name(prefix, local), |&(_, operator)| Token::Operator(operator)), length));
    }
    if text.starts_with("==") {
        return Err("XPath compares with `=`, not `==`".to_owned());
    }
    if let Some((spelling, operator)) = Operator::SPELLINGS.iter().find(|(spelling, _)| text.starts_with(spelling)) {
        return Ok((Token::Operator(*operator), spelling.len()));
    }
    match text.chars().next().unwrap_or_default() {
        quote @ ('"' | '\'') => match text[1..].split_once(quote) {
            Some((literal, _)) => Ok((Token::Literal(literal), literal.len() + 2)),
            None => Err(format!("the string {text} has no closing quote")),
        },
        '$' => Err("XPath variables (`$name`) are not supported, and JSONPath does not apply to XML".to_owned()),
        '&' => Err("unexpected `&`; XPath joins conditions with `and`".to_owned()),
        other => Err(format!("unexpected character `{}`", other.escape_debug())),
    }
}

fn leading_number(text: &str) -> Option<(Token<'_>, usize)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(text);
    let length = whole + text[whole..].strip_prefix('.').map_or(0, |fraction| 1 + digits(fraction));
    Some((Token::Number(text[..length].parse().ok()?), length))
}

/// The prefix and local part of `name`, `prefix:name`, `prefix:*` or `*`.
fn leading_name(text: &str, dotted: bool) -> Option<(Option<&str>, &str)> {
    let first = name_part(text, dotted)?;
    let second =
        text[first.len()..].strip_prefix(':').filter(|_| first != "*").and_then(|rest| name_part(rest, dotted));
    Some(second.map_or((None, first), |local| (Some(first), local)))
}

fn name_part(text: &str, dotted: bool) -> Option<&str> {
    if text.starts_with('*') {
        return Some("*");
    }
    let end = text.find(|c| !continues_name(c) || (dotted && c == '.')).unwrap_or(text.len());
    text.starts_with(starts_name).then(|| &text[..end])
}

/// XML's own ranges, so that a pasted no-break space or curly quote is an error and not a name that matches nothing.
fn starts_name(c: char) -> bool {
    matches!(c, 'A'..='Z' | 'a'..='z' | '_' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}' | '\u{f8}'..='\u{2ff}'
        | '\u{370}'..='\u{37d}' | '\u{37f}'..='\u{1fff}' | '\u{200c}'..='\u{200d}' | '\u{2070}'..='\u{218f}'
        | '\u{2c00}'..='\u{2fef}' | '\u{3001}'..='\u{d7ff}' | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}'
        | '\u{10000}'..='\u{effff}')
}

fn continues_name(c: char) -> bool {
    starts_name(c) || matches!(c, '0'..='9' | '-' | '.' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}'..='\u{2040}')
}
