//! Walks a value along the segments of a path.

use std::borrow::Cow;
use std::cell::Cell;

use super::function;
use super::syntax::{Dialect, Function, Query, Segment, Selector};
use crate::value::{Outline, Tree, Value};

/// Unions, descents and filters multiply, so a short path can ask for more work or memory than there is.
const MAX_STEPS: usize = 30_000_000;

pub type Node<'v> = &'v Value<'v>;
/// What a path or an operand gives: a value, or nothing.
pub type Found<'v> = Option<Cow<'v, Value<'v>>>;

pub struct Evaluator<'v> {
    pub root: Node<'v>,
    pub steps_left: Cell<usize>,
    /// A condition that is itself a filter holds even if that selects nothing, since the empty list exists.
    pub filters_always_exist: bool,
}

impl<'v> Evaluator<'v> {
    pub fn new(root: Node<'v>) -> Self {
        Evaluator { root, steps_left: Cell::new(MAX_STEPS), filters_always_exist: false }
    }

    pub fn spend(&self, steps: usize) -> Result<(), String> {
        let Some(left) = self.steps_left.get().checked_sub(steps) else {
            return Err(format!("the JSONPath visits more than {MAX_STEPS} values; make it more specific"));
        };
        self.steps_left.set(left);
        Ok(())
    }

    /// The result of a whole query, with `@` standing for `current`.
    pub fn value(&self, query: &Query, current: Node<'v>) -> Result<Found<'v>, String> {
        if query.is_definite() {
            return follow(&query.segments, query.function, if query.relative { current } else { self.root });
        }
        let nodes = self.nodes(query, current)?;
        match query.function {
            Some(function) => function::of_list(function, &nodes).map(Some),
            None if nodes.is_empty() => Ok(None),
            None => {
                nodes.iter().try_for_each(|node| self.spend(size(node)))?;
                Ok(Some(Cow::Owned(Value::Array(nodes.into_iter().cloned().collect()))))
            }
        }
    }

    /// All that the segments of a query select.
    pub fn nodes(&self, query: &Query, current: Node<'v>) -> Result<Vec<Node<'v>>, String> {
        let mut nodes = vec![if query.relative { current } else { self.root }];
        for segment in &query.segments {
            for node in std::mem::take(&mut nodes) {
                self.segment(segment, node, &mut nodes)?;
            }
        }
        Ok(nodes)
    }

    fn segment(&self, segment: &Segment, mut node: Node<'v>, out: &mut Vec<Node<'v>>) -> Result<(), String> {
        // Recursing here would multiply the depth of the value by that of the filters.
        let mut pending = Vec::new();
        loop {
            for selector in &segment.selectors {
                let before = out.len();
                self.select(selector, node, segment.descent, out)?;
                self.spend(1 + out.len() - before)?;
            }
            if segment.descent {
                self.spend(children(node).count())?;
                pending
                    .extend(children(node).filter(|child| matches!(child, Value::Array(_) | Value::Object(_))).rev());
            }
            let Some(next) = pending.pop() else { return Ok(()) };
            node = next;
        }
    }

    fn select(
        &self,
        selector: &Selector,
        node: Node<'v>,
        descent: bool,
        out: &mut Vec<Node<'v>>,
    ) -> Result<(), String> {
        match (selector, node) {
            (Selector::Wildcard, _) => out.extend(children(node)),
            (&Selector::Slice { start, end, step }, Value::Array(items)) => slice(items, start, end, step, out),
            (Selector::Filter(test, Dialect::Jayway), Value::Object(_)) => {
                if self.test(test, Dialect::Jayway, node)? {
                    out.push(node);
                }
            }
            (Selector::Filter(test, dialect), _) => {
                for child in children(node) {
                    // A descent comes to each object by itself, and must not select it twice.
                    let later = descent && *dialect == Dialect::Jayway && matches!(child, Value::Object(_));
                    if !later && self.test(test, *dialect, child)? {
                        out.push(child);
                    }
                }
            }
            _ => out.extend(child(selector, node)?),
        }
        Ok(())
    }
}

/// What a name or an index selects.
fn child<'t, T: Tree>(selector: &Selector, node: &'t T) -> Result<Option<&'t T>, String> {
    Ok(match (selector, node.items()) {
        (Selector::Digits(name), Some(_)) => {
            return Err(format!("`.{name}` names a member, but the value is an array; write `[{name}]`"));
        }
        (Selector::Name(name) | Selector::Digits(name), _) => node.member(name),
        (&Selector::Index(index), Some(items)) => {
            usize::try_from(from_start(index, items)).ok().and_then(|index| items.get(index))
        }
        _ => None,
    })
}

/// Follows definite segments, which need no lists, and applies the function.
fn follow<'v>(segments: &[Segment], function: Option<Function>, mut node: Node<'v>) -> Result<Found<'v>, String> {
    for segment in segments {
        let Some(next) = child(&segment.selectors[0], node)? else { return Ok(None) };
        node = next;
    }
    match function {
        Some(function) => function::of_value(function, node).map(Some),
        None => Ok(Some(Cow::Borrowed(node))),
    }
}

/// The result of a definite query, unless it is so large that the outline does not hold it as one piece.
pub fn in_outline<'v, 'a>(
    query: &Query,
    mut part: &'v Outline<'a>,
    text: &'a str,
) -> Option<Result<Found<'v>, String>> {
    let mut segments = &query.segments[..];
    while let (Outline::Array(_) | Outline::Object(_), [segment, rest @ ..]) = (part, segments) {
        match child(&segment.selectors[0], part) {
            Ok(Some(next)) => (part, segments) = (next, rest),
            nothing => return Some(nothing.map(|_| None)),
        }
    }
    match (part, query.function) {
        (Outline::Array(items), Some(Function::Length)) => Some(Ok(Some(function::count(items.len())))),
        _ => Some(follow(segments, query.function, part.value(text)?)),
    }
}

fn children<'v>(node: Node<'v>) -> impl DoubleEndedIterator<Item = Node<'v>> {
    let items = if let Value::Array(items) = node { items.as_slice() } else { &[] };
    let members = if let Value::Object(members) = node { members.as_slice() } else { &[] };
    items.iter().chain(members.iter().map(|(_, value)| value))
}

fn size(node: Node) -> usize {
    if let Value::Array(_) | Value::Object(_) = node { 1 + children(node).map(size).sum::<usize>() } else { 1 }
}

/// A negative index counts from the end.
fn from_start<T>(index: i64, items: &[T]) -> i64 {
    if index < 0 { index + items.len() as i64 } else { index }
}

fn slice<'v>(items: &'v [Value<'v>], start: Option<i64>, end: Option<i64>, step: i64, out: &mut Vec<Node<'v>>) {
    // Backwards, the start is included and the end is not, so both bounds move up by one.
    let bound = |index| (from_start(index, items) + i64::from(step < 0)).clamp(0, items.len() as i64) as usize;
    let (low, high) = if step < 0 { (end, start) } else { (start, end) };
    let range = items.get(low.map_or(0, bound)..high.map_or(items.len(), bound)).unwrap_or_default();
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    match step {
        0 => {}
        1.. => out.extend(range.iter().step_by(stride)),
        _ => out.extend(range.iter().rev().step_by(stride)),
    }
}
