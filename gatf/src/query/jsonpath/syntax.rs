//! The parsed form of a path.

use crate::pattern::Pattern;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Query {
    /// Starts at `@` rather than `$`.
    pub relative: bool,
    pub segments: Vec<Segment>,
    pub function: Option<Function>,
}

impl Query {
    pub fn ends_in_a_filter(&self) -> bool {
        self.segments.last().is_some_and(|segment| matches!(segment.selectors[..], [Selector::Filter(..)]))
    }

    /// Whether the segments can select at most one value. The form decides this, never the data.
    pub fn is_definite(&self) -> bool {
        self.segments.iter().all(|segment| {
            !segment.descent
                && matches!(segment.selectors[..], [Selector::Name(_) | Selector::Digits(_) | Selector::Index(_)])
        })
    }
}

#[derive(Clone, Debug)]
pub struct Segment {
    /// Follows `..`, and so applies at every depth.
    pub descent: bool,
    pub selectors: Vec<Selector>,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Name(String),
    /// A name such as the `0` of `items.0`, which on an array is surely a mistake for `items[0]`.
    Digits(String),
    Wildcard,
    Index(i64),
    Slice {
        start: Option<i64>,
        end: Option<i64>,
        step: i64,
    },
    Filter(Box<Test>, Dialect),
}

/// Whose rules a filter follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// `[?(...)]`, the only spelling Jayway knows. On an object it tests the object itself, a number equals the string
    /// that spells it, and a missing value equals nothing.
    Jayway,
    /// Any other spelling. On an object it tests each member, types never mix, and two missing values are equal.
    Rfc,
}

/// A function that ends a path, such as `.length()`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Length,
    Min,
    Max,
    Avg,
    Sum,
    First,
    Last,
    Keys,
}

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("length", Function::Length),
    ("size", Function::Length),
    ("min", Function::Min),
    ("max", Function::Max),
    ("avg", Function::Avg),
    ("sum", Function::Sum),
    ("first", Function::First),
    ("last", Function::Last),
    ("keys", Function::Keys),
];

/// The condition of a filter. Chains are lists, so that their length costs no stack.
#[derive(Clone, Debug)]
pub enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Exists(Query),
    Compare(Operand, Operator, Operand),
    /// Jayway's `=~`.
    Regex(Operand, Pattern),
    /// The RFC's `match()` and `search()`.
    Match {
        text: Operand,
        pattern: Operand,
        whole: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Operand {
    Literal(Value<'static>),
    Query(Query),
    Length(Box<Operand>),
    Count(Query),
    Value(Query),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    NotEqual,
    StrictEqual,
    StrictNotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    SubsetOf,
    AnyOf,
    NoneOf,
    Size,
    Empty,
    Contains,
}

/// A spelling comes before those that it starts with.
pub const OPERATORS: &[(&str, Operator)] = &[
    ("===", Operator::StrictEqual),
    ("!==", Operator::StrictNotEqual),
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("in", Operator::In),
    ("nin", Operator::NotIn),
    ("subsetof", Operator::SubsetOf),
    ("anyof", Operator::AnyOf),
    ("noneof", Operator::NoneOf),
    ("size", Operator::Size),
    ("empty", Operator::Empty),
    ("contains", Operator::Contains),
];
