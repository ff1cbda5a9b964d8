//! The part of Thymeleaf's expression language that suites use.

use jiff::ZonedDateTime;

use crate::generate::DateFormat;
use crate::template::{Error, Scope};
use crate::value::{compare_numbers, sum};

const DEEPEST: usize = 64;
const LONGEST_RANDOM: usize = 1 << 20;
const NAMESPACES: &[&str] = &["cli", "env", "suite", "test", "session"];

/// Each with the number of its arguments.
const FUNCTIONS: &[(&str, Function, usize)] = &[
    ("strings.randomAlphanumeric", Function::Random, 1),
    ("strings.toUpperCase", Function::Upper, 1),
    ("strings.toLowerCase", Function::Lower, 1),
    ("temporals.createToday", Function::Today, 0),
    ("temporals.createNow", Function::Now, 0),
    ("temporals.format", Function::Format, 2),
];

#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Random,
    Upper,
    Lower,
    Today,
    Now,
    Format,
}

#[derive(Clone, Debug)]
pub(super) enum Expression {
    Known(Operand),
    /// `test.name`, `session.name`, or the name of a mock.
    Variable(String),
    Call(Function, Vec<Expression>),
    /// A `#[gatf::function]`.
    Rust(String, Vec<Expression>),
    Sum(Vec<Expression>),
    /// True if the two are equal, or, with `false`, if they are not.
    Equal(Box<[Expression; 2]>, bool),
    Choice(Box<[Expression; 3]>),
    Default(Box<[Expression; 2]>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Operand {
    kind: Kind,
    /// An undefined variable that has gone into it as empty text.
    pub(super) missing: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
enum Kind {
    #[default]
    Null,
    Text(String),
    Number(String),
    Boolean(bool),
    Time(Box<ZonedDateTime>),
}

impl Operand {
    pub(super) fn of(text: String, missing: Option<String>) -> Self {
        Self { kind: Kind::Text(text), missing }
    }

    pub(super) fn undefined(name: String) -> Self {
        Self { kind: Kind::Null, missing: Some(name) }
    }

    pub(super) fn text(&self) -> String {
        match &self.kind {
            Kind::Null => String::new(),
            Kind::Text(text) | Kind::Number(text) => text.clone(),
            Kind::Boolean(flag) => flag.to_string(),
            Kind::Time(time) => {
                DateFormat::parse("yyyy-MM-dd'T'HH:mm:ss").map(|iso| iso.write(time)).unwrap_or_default()
            }
        }
    }

    fn is_true(&self) -> bool {
        self.kind != Kind::Null && !["false", "off", "no"].contains(&&*self.text().to_ascii_lowercase())
    }
}

impl From<Kind> for Operand {
    fn from(kind: Kind) -> Self {
        Self { kind, missing: None }
    }
}

impl Expression {
    /// `fixed` gives a variable of `cli`, `env` or `suite`.
    pub(super) fn parse(text: &str, fixed: &dyn Fn(&str, &str) -> Self) -> Result<Self, String> {
        let mut parser = Parser { rest: text, fixed, depth: 0 };
        let expression = parser.choice()?;
        if parser.rest.trim().is_empty() { Ok(expression) } else { Err(parser.unexpected()) }
    }

    pub(super) fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        let inner = match self {
            Self::Known(_) | Self::Variable(_) => &[][..],
            Self::Call(_, inner) | Self::Rust(_, inner) | Self::Sum(inner) => inner,
            Self::Equal(inner, _) | Self::Default(inner) => &inner[..],
            Self::Choice(inner) => &inner[..],
        };
        inner.iter().for_each(|expression| expression.walk(visit));
    }

    /// Whether it gives the same whenever it is evaluated.
    pub(super) fn is_fixed(&self) -> bool {
        let mut fixed = true;
        self.walk(&mut |part| {
            fixed &= !matches!(
                part,
                Self::Variable(_) | Self::Rust(..) | Self::Call(Function::Random | Function::Today | Function::Now, _)
            );
        });
        fixed
    }

    pub(super) fn value(&self, scope: &mut dyn Scope) -> Result<Operand, Error> {
        let mut all = |inner: &[Self]| inner.iter().map(|one| one.value(scope)).collect::<Result<Vec<_>, _>>();
        let missing = |operands: &[Operand]| operands.iter().find_map(|operand| operand.missing.clone());
        Ok(match self {
            Self::Known(operand) => operand.clone(),
            Self::Variable(name) => match scope.variable(name).map_err(Error::Other)? {
                Some(text) => {
                    Operand::of(text, scope.variable(&format!("{name}{}", super::UNDEFINED_IN)).ok().flatten())
                }
                None => Operand::undefined(name.clone()),
            },
            Self::Call(function, arguments) => {
                let arguments = all(arguments)?;
                Operand { kind: function.call(&arguments, scope).map_err(Error::Other)?, missing: missing(&arguments) }
            }
            Self::Rust(name, arguments) => {
                let arguments = all(arguments)?;
                let text = scope.function(name, arguments.iter().map(Operand::text).collect()).map_err(Error::Other)?;
                Operand::of(text, missing(&arguments))
            }
            Self::Sum(terms) => {
                let terms = all(terms)?;
                let add = |left: Operand, right: &Operand| match (&left.kind, &right.kind) {
                    (Kind::Number(a), Kind::Number(b)) => sum(&[a, b]).map_or(Kind::Null, Kind::Number).into(),
                    _ => Kind::Text(left.text() + &right.text()).into(),
                };
                Operand { missing: missing(&terms), ..terms[1..].iter().fold(terms[0].clone(), add) }
            }
            Self::Equal(sides, wanted) => {
                let [left, right] = [sides[0].value(scope)?, sides[1].value(scope)?];
                let equal = match (&left.kind, &right.kind) {
                    (Kind::Null, _) | (_, Kind::Null) => left.kind == right.kind,
                    (Kind::Number(_), _) | (_, Kind::Number(_)) => {
                        compare_numbers(&left.text(), &right.text()).is_some_and(|order| order.is_eq())
                    }
                    _ => left.text() == right.text(),
                };
                Kind::Boolean(equal == *wanted).into()
            }
            Self::Choice(parts) => parts[if parts[0].value(scope)?.is_true() { 1 } else { 2 }].value(scope)?,
            Self::Default(parts) => match parts[0].value(scope)? {
                Operand { kind: Kind::Null, .. } => parts[1].value(scope)?,
                given => given,
            },
        })
    }
}

impl Function {
    fn call(self, arguments: &[Operand], scope: &mut dyn Scope) -> Result<Kind, String> {
        let first = arguments.first().map(Operand::text).unwrap_or_default();
        Ok(match self {
            Self::Random => {
                const LETTERS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
                let count = first.parse().ok().filter(|count| *count <= LONGEST_RANDOM);
                let count = count.ok_or_else(|| format!("`{first}` is not a length from 0 to {LONGEST_RANDOM}"))?;
                Kind::Text((0..count).map(|_| char::from(LETTERS[scope.rng().usize(..LETTERS.len())])).collect())
            }
            Self::Upper => Kind::Text(first.to_uppercase()),
            Self::Lower => Kind::Text(first.to_lowercase()),
            Self::Now => Kind::Time(ZonedDateTime::now().into()),
            Self::Today => Kind::Time(ZonedDateTime::now().start_of_day().map_err(|error| error.to_string())?.into()),
            Self::Format => match &arguments[0].kind {
                Kind::Time(time) => Kind::Text(DateFormat::parse(&arguments[1].text())?.write(time)),
                _ => return Err("`#temporals.format` takes `#temporals.createToday()` or `createNow()` first".into()),
            },
        })
    }
}

struct Parser<'a> {
    rest: &'a str,
    fixed: &'a dyn Fn(&str, &str) -> Expression,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.rest.trim() {
            "" => "it ends too early".to_owned(),
            rest => format!("it cannot be read from `{rest}` on"),
        }
    }

    fn take(&mut self, fits: fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let (word, after) = rest.split_at(rest.find(|letter| !fits(letter)).unwrap_or(rest.len()));
        self.rest = after;
        word
    }

    fn word(&mut self) -> &'a str {
        self.take(|letter| letter.is_alphanumeric() || letter == '_')
    }

    fn choice(&mut self) -> Result<Expression, String> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("it is nested deeper than the limit of {DEEPEST}"));
        }
        let mut first = self.sum()?;
        if let Some(wanted) =
            [("==", true), ("!=", false)].into_iter().find_map(|(sign, wanted)| self.eat(sign).then_some(wanted))
        {
            first = Expression::Equal(Box::new([first, self.sum()?]), wanted);
        }
        if self.eat("?:") {
            first = Expression::Default(Box::new([first, self.choice()?]));
        } else if self.eat("?") {
            let then = self.choice()?;
            self.expect(":")?;
            first = Expression::Choice(Box::new([first, then, self.choice()?]));
        }
        self.depth -= 1;
        Ok(first)
    }

    fn sum(&mut self) -> Result<Expression, String> {
        let mut terms = vec![self.operand()?];
        while self.eat("+") {
            terms.push(self.operand()?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Expression::Sum(terms) })
    }

    fn string(&mut self) -> Result<Option<String>, String> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) else { return Ok(None) };
        let (mut text, mut letters) = (String::new(), self.rest.chars());
        loop {
            match letters.next().ok_or("a quote is not closed")? {
                '\\' => text.extend(letters.next()),
                letter if quote.starts_with(letter) => break,
                letter => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Ok(Some(text))
    }

    fn arguments(&mut self) -> Result<Vec<Expression>, String> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.choice()?);
        }
        Ok(arguments)
    }

    fn operand(&mut self) -> Result<Expression, String> {
        let known = |kind: Kind| Ok(Expression::Known(kind.into()));
        if let Some((_, close)) = [("${", "}"), ("(", ")")].into_iter().find(|(open, _)| self.eat(open)) {
            let inner = self.choice()?;
            return self.expect(close).map(|()| inner);
        } else if let Some(text) = self.string()? {
            return known(Kind::Text(text));
        } else if self.rest.trim_start().starts_with(|first: char| first.is_ascii_digit() || first == '-') {
            let digits = self.take(|letter| letter.is_ascii_digit() || ".-".contains(letter));
            compare_numbers(digits, "0").ok_or_else(|| format!("`{digits}` is not a number"))?;
            return known(Kind::Number(digits.to_owned()));
        } else if self.eat("#") {
            let name = self.take(|letter| letter.is_alphanumeric() || letter == '.');
            let (_, function, count) = FUNCTIONS.iter().find(|(known, ..)| *known == name).ok_or_else(|| {
                let known: Vec<_> = FUNCTIONS.iter().map(|(known, ..)| *known).collect();
                format!("`#{name}` is not one of #{}", known.join(", #"))
            })?;
            self.expect("(")?;
            let arguments = Some(self.arguments()?).filter(|arguments| arguments.len() == *count);
            return Ok(Expression::Call(
                *function,
                arguments.ok_or_else(|| format!("`#{name}` takes {count} arguments"))?,
            ));
        }
        match self.word() {
            "" => Err(self.unexpected()),
            "null" => known(Kind::Null),
            word @ ("true" | "false") => known(Kind::Boolean(word == "true")),
            name if self.eat("(") => Ok(Expression::Rust(name.to_owned(), self.arguments()?)),
            namespace if NAMESPACES.contains(&namespace) => self.variable(namespace),
            other => Err(format!("`{other}` is not one of {}", NAMESPACES.join(", "))),
        }
    }

    fn variable(&mut self, namespace: &str) -> Result<Expression, String> {
        let name = if self.eat("[") {
            let name = self.string()?;
            self.expect("]").map(|()| name)?
        } else {
            self.expect(".")?;
            Some(self.word().to_owned())
        };
        let name = name.filter(|name| !name.is_empty()).ok_or_else(|| self.unexpected())?;
        Ok(match namespace {
            "test" | "session" => Expression::Variable(format!("{namespace}.{name}")),
            _ => (self.fixed)(namespace, &name),
        })
    }
}
