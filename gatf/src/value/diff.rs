//! The one matcher. Key order and the spelling of numbers do not count, and of repeated keys the last does.
//!
//! A format adds its own [`Markers`]: expected values that stand for a rule.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Value, compare_numbers, pairing, write_quoted};

/// Up to this many members, searching an object is cheaper than indexing it.
const SMALL_OBJECT: usize = 16;

/// One place where two values differ. Each side is compact JSON, or `None` where it is missing.
#[derive(Clone, Debug)]
pub struct Difference {
    /// From the place outwards.
    steps: Vec<Step>,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// What is wrong, unless it is only that they differ.
    pub why: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Key(String),
    Index(usize),
}

/// How the actual value must relate to the expected one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Equal,
    /// It has each expected member or item, or the expected text.
    Contains,
    /// It has just the expected items, in any order.
    Only,
    /// It has one of them.
    Any,
    /// It has nothing but what is expected.
    Within,
    /// These three hold for the objects and arrays inside it too, as `Contains` or `Only`.
    ContainsDeep,
    OnlyDeep,
    AnyDeep,
}

pub trait Markers {
    /// Whether the actual value, if there is one, fits. Nothing leaves the verdict to the matcher.
    fn judge(&self, matcher: &mut Matcher<'_>, fit: Fit, expected: &Value, actual: Option<&Value>) -> Option<bool>;
}

pub struct Matcher<'m> {
    markers: Option<&'m dyn Markers>,
    /// Nothing while only the verdict is wanted, so that the first difference ends the search.
    found: Option<Vec<Difference>>,
}

/// Every difference, in the order of `expected`; unexpected members follow their expected siblings.
pub fn differences(expected: &Value, actual: &Value) -> Vec<Difference> {
    Matcher::collect(None, |matcher| matcher.compare(Fit::Equal, expected, Some(actual)))
}

/// Whether there is no difference. Stops at the first.
pub fn equal(a: &Value, b: &Value) -> bool {
    Matcher { markers: None, found: None }.compare(Fit::Equal, a, Some(b))
}

impl<'m> Matcher<'m> {
    /// The differences that `work` finds, of which there is at least one unless it returns true.
    pub fn collect(markers: Option<&'m dyn Markers>, work: impl FnOnce(&mut Self) -> bool) -> Vec<Difference> {
        let mut matcher = Self { markers, found: Some(Vec::new()) };
        if !work(&mut matcher) && matcher.found.as_ref().is_some_and(Vec::is_empty) {
            matcher.differ(None, None, Some(&"the values do not match"));
        }
        matcher.found.unwrap_or_default()
    }

    /// As [`compare`](Self::compare), without noting anything.
    pub fn fits(&self, fit: Fit, expected: &Value, actual: Option<&Value>) -> bool {
        self.quiet().compare(fit, expected, actual)
    }

    pub fn quiet(&self) -> Self {
        Self { markers: self.markers, found: None }
    }

    pub fn is_quiet(&self) -> bool {
        self.found.is_none()
    }

    /// Notes a difference, and returns false.
    pub fn differ(&mut self, expected: Option<&Value>, actual: Option<&Value>, why: Option<&dyn ToString>) -> bool {
        if let Some(found) = &mut self.found {
            let (expected, actual) = (expected.map(Value::to_string), actual.map(Value::to_string));
            found.push(Difference { steps: Vec::new(), expected, actual, why: why.map(ToString::to_string) });
        }
        false
    }

    /// Does `work` one step further in. Paths are only made for what differs.
    pub fn at(&mut self, step: &dyn Fn() -> Step, work: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        let before = self.found.as_ref().map_or(0, Vec::len);
        let fits = work(self);
        if !fits && let Some(found) = &mut self.found {
            found[before..].iter_mut().for_each(|difference| difference.steps.push(step()));
        }
        fits
    }

    /// Whether `work` holds for each index. It goes on after a failure if that is noted.
    pub fn all(&mut self, count: usize, work: &mut dyn FnMut(&mut Self, usize) -> bool) -> bool {
        let (mut all, mut index) = (true, 0);
        while index < count && (all || self.found.is_some()) {
            all &= work(self, index);
            index += 1;
        }
        all
    }

    pub fn compare(&mut self, fit: Fit, expected: &Value, actual: Option<&Value>) -> bool {
        if let Some(markers) = self.markers
            && let Some(verdict) = markers.judge(self, fit, expected, actual)
        {
            return verdict;
        }
        let fits = match (expected, actual, fit) {
            (Value::Array(expected), Some(Value::Array(actual)), _) => return self.arrays(fit, expected, actual),
            (Value::Object(expected), Some(Value::Object(actual)), _) => return self.objects(fit, expected, actual),
            (Value::Null, Some(Value::Null), Fit::Equal) => true,
            (Value::Bool(a), Some(Value::Bool(b)), Fit::Equal) => a == b,
            (Value::String(a), Some(Value::String(b)), Fit::Equal) => a == b,
            (Value::Number(a), Some(Value::Number(b)), Fit::Equal) => {
                a == b || compare_numbers(a, b).is_some_and(|order| order.is_eq())
            }
            (_, None, _) | (_, _, Fit::Equal) => false,
            (Value::String(whole), Some(Value::String(part)), Fit::Within) => whole.contains(&**part),
            (Value::Array(all), Some(one), Fit::Within) => return self.arrays(fit, all, std::slice::from_ref(one)),
            (Value::String(part), Some(Value::String(whole)), _) => whole.contains(&**part),
            (one, Some(Value::Array(all)), _) => return self.arrays(fit, std::slice::from_ref(one), all),
            _ => false,
        };
        fits || self.differ(Some(expected), actual, None)
    }

    fn objects(
        &mut self,
        fit: Fit,
        expected: &[(Cow<'_, str>, Value<'_>)],
        actual: &[(Cow<'_, str>, Value<'_>)],
    ) -> bool {
        let (expected, actual) = (Members::new(expected), Members::new(actual));
        let member = |matcher: &mut Self, key: &str, wanted: Option<&Value>, found: Option<&Value>| {
            matcher.at(&|| Step::Key(key.to_owned()), &mut |matcher| match wanted {
                Some(wanted) => matcher.compare(fit.inside(found), wanted, found),
                None => matcher.differ(None, found, None),
            })
        };
        let has = |matcher: &mut Self, index| {
            expected.distinct(index).is_none_or(|(key, value)| member(matcher, key, Some(value), actual.get(key)))
        };
        let is_expected = |matcher: &mut Self, index| {
            actual.distinct(index).is_none_or(|(key, value)| match expected.get(key) {
                Some(_) if fit != Fit::Within => true,
                wanted => member(matcher, key, wanted, Some(value)),
            })
        };
        let (wanted, found) = (expected.list.len(), actual.list.len());
        match fit {
            Fit::Any | Fit::AnyDeep if (0..wanted).any(|index| has(&mut self.quiet(), index)) => true,
            Fit::Any | Fit::AnyDeep | Fit::Contains | Fit::ContainsDeep => self.all(wanted, &mut &has),
            Fit::Within => self.all(found, &mut &is_expected),
            Fit::Equal | Fit::Only | Fit::OnlyDeep => self.all(wanted + found, &mut |matcher, index| {
                if index < wanted { has(matcher, index) } else { is_expected(matcher, index - wanted) }
            }),
        }
    }

    /// Without asking the markers about the arrays themselves.
    pub fn arrays(&mut self, fit: Fit, expected: &[Value], actual: &[Value]) -> bool {
        let quiet = self.quiet();
        let fits = |wanted: &Value, found: &Value| quiet.fits(fit.inside(Some(found)), wanted, Some(found));
        let whole = |matcher: &mut Self, wanted: &Value, why: &str| {
            matcher.found.is_some() && matcher.differ(Some(wanted), Some(&Value::Array(actual.to_vec())), Some(&why))
        };
        match fit {
            Fit::Equal => self.all(expected.len().max(actual.len()), &mut |matcher, index| {
                matcher.at(&|| Step::Index(index), &mut |matcher| match expected.get(index) {
                    Some(wanted) if index < actual.len() => matcher.compare(fit, wanted, actual.get(index)),
                    wanted => matcher.differ(wanted, actual.get(index), None),
                })
            }),
            Fit::Only | Fit::OnlyDeep => self.in_any_order(expected, actual, [true, true], &fits),
            Fit::Any | Fit::AnyDeep => {
                expected.iter().any(|wanted| actual.iter().any(|found| fits(wanted, found)))
                    || whole(self, &Value::Array(expected.to_vec()), "it has none of the items")
            }
            Fit::Contains | Fit::ContainsDeep => {
                let has = &mut |matcher: &mut Self, index: usize| {
                    // A list that is in the same order is then searched in linear time.
                    let (before, after) = actual.split_at(index.min(actual.len()));
                    after.iter().chain(before).any(|found| fits(&expected[index], found))
                        || whole(matcher, &expected[index], "no item matches")
                };
                self.all(expected.len(), has)
                    && (expected.len() <= actual.len()
                        || whole(self, &Value::Array(expected.to_vec()), "it has fewer items than are expected"))
            }
            Fit::Within => self.all(actual.len(), &mut |matcher, index| {
                expected.iter().any(|wanted| fits(wanted, &actual[index]))
                    || matcher.at(&|| Step::Index(index), &mut |matcher| {
                        let all = Value::Array(expected.to_vec());
                        matcher.differ(Some(&all), Some(&actual[index]), Some(&"it is not among the expected items"))
                    })
            }),
        }
    }

    /// Pairs the items one to one. `needs` says whether each expected item needs a partner, and each actual one.
    pub fn in_any_order(
        &mut self,
        expected: &[Value],
        actual: &[Value],
        needs: [bool; 2],
        fits: &dyn Fn(&Value, &Value) -> bool,
    ) -> bool {
        if self.found.is_none() && needs == [true, true] && expected.len() != actual.len() {
            return false;
        }
        let (lacking, extra) = pairing::unpaired(expected, actual, fits);
        let (lacking, extra) = (if needs[0] { lacking } else { Vec::new() }, if needs[1] { extra } else { Vec::new() });
        for &index in &lacking {
            self.differ(Some(&expected[index]), None, Some(&"no item is left that matches"));
        }
        for &index in &extra {
            self.at(&|| Step::Index(index), &mut |matcher| matcher.differ(None, Some(&actual[index]), None));
        }
        lacking.is_empty() && extra.is_empty()
    }
}

impl Fit {
    /// For a member or an item.
    fn inside(self, actual: Option<&Value>) -> Self {
        match (self, actual) {
            (Self::ContainsDeep | Self::AnyDeep, Some(Value::Array(_) | Value::Object(_))) => Self::ContainsDeep,
            (Self::OnlyDeep, Some(Value::Array(_) | Value::Object(_))) => Self::OnlyDeep,
            _ => Self::Equal,
        }
    }
}

/// An object whose members are quick to find at any size.
struct Members<'v> {
    list: &'v [(Cow<'v, str>, Value<'v>)],
    index: Option<HashMap<&'v str, usize>>,
}

impl<'v> Members<'v> {
    fn new(list: &'v [(Cow<'v, str>, Value<'v>)]) -> Self {
        let index = (list.len() > SMALL_OBJECT).then(|| list.iter().map(|(key, _)| &**key).zip(0..).collect());
        Members { list, index }
    }

    fn position(&self, key: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.get(key).copied(),
            None => self.list.iter().rposition(|(name, _)| name == key),
        }
    }

    fn get(&self, key: &str) -> Option<&'v Value<'v>> {
        self.position(key).map(|position| &self.list[position].1)
    }

    /// A member, unless a later one with the same key hides it.
    fn distinct(&self, position: usize) -> Option<&'v (Cow<'v, str>, Value<'v>)> {
        Some(&self.list[position]).filter(|(key, _)| self.position(key) == Some(position))
    }
}

impl Difference {
    /// From the root inwards.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().rev()
    }

    /// A JSONPath, such as `$.a[0]`.
    pub fn path(&self) -> String {
        let plain = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        let mut path = String::from("$");
        for step in self.steps() {
            match step {
                Step::Index(index) => path.push_str(&format!("[{index}]")),
                Step::Key(key) if plain(key) => path.extend([".", key]),
                Step::Key(key) => {
                    path.push('[');
                    // Writing to a string cannot fail.
                    let _ = write_quoted(&mut path, key, b'\'');
                    path.push(']');
                }
            }
        }
        path
    }
}
