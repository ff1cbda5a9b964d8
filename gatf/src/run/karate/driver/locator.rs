//! Karate's locators as the engine's.

use gatf_browser::Locator;

use super::super::Res;
use super::super::value::Val;
use super::position;

/// The elements that a script means.
pub(super) struct Way {
    pub(super) all: Locator,
    /// The one to act on.
    pub(super) one: Locator,
    pub(super) name: String,
}

impl Way {
    /// From its `name` and `steps`. A step is a locator, searched from the step before, or an element that is kept.
    pub(super) fn read(way: &Val) -> Res<Self> {
        let (mut all, mut is_by_text) = (None, false);
        for step in way.get("steps")?.map_or(Ok(Vec::new()), |steps| steps.items())? {
            is_by_text = step.as_str().is_some_and(|written| written.starts_with('{'));
            all = Some(match (step.as_str(), all) {
                (Some(written), None) => parse(written, false)?,
                (Some(written), Some(outer)) => {
                    Locator::Within { outer: Box::new(outer), inner: Box::new(parse(written, true)?) }
                }
                (None, _) => {
                    let number = |key| position(&step.get(key)?.unwrap_or_else(Val::null));
                    Locator::Nth { of: Box::new(Locator::Kept(number("kept")? as u64)), index: number("index")? }
                }
            });
        }
        let all = all.ok_or("a locator is missing")?;
        // A text means what the user sees, so there the engine may pass over hidden matches.
        let one = if is_by_text { all.clone() } else { Locator::Nth { of: Box::new(all.clone()), index: 0 } };
        Ok(Self { all, one, name: way.get_text("name")?.unwrap_or_default() })
    }
}

fn parse(written: &str, is_inner: bool) -> Result<Locator, String> {
    // `/(//a)[2]` is Karate's way to make a path of one that starts with a bracket.
    let path = written.strip_prefix('/').filter(|rest| rest.starts_with('(')).unwrap_or(written);
    let (brackets, start) = path.split_at(path.len() - path.trim_start_matches('(').len());
    Ok(if written.starts_with('{') {
        Locator::Xpath(by_text(written).map_err(|cause| format!("`{written}` is not a locator: {cause}"))?)
    } else if start.starts_with('/') && is_inner {
        Locator::Xpath(format!("{brackets}.{start}"))
    } else if ["/", "./", "../"].iter().any(|own| start.starts_with(own)) || start == ".." {
        Locator::Xpath(path.to_owned())
    } else {
        Locator::Css(written.to_owned())
    })
}

/// `{^tag:2}text` as XPath: an element that has the text as its own, or the innermost that holds it.
fn by_text(written: &str) -> Result<String, &'static str> {
    const UNSEEN: &str = "self::script or self::style or self::head or parent::head";
    let (scope, text) = written[1..].split_once('}').ok_or("its `{` is not closed")?;
    let (is_part, scope) = scope.strip_prefix('^').map_or((false, scope), |rest| (true, rest));
    let (tag, count) = match scope.rsplit_once(':').filter(|(_, count)| count.bytes().all(|byte| byte.is_ascii_digit()))
    {
        Some((tag, count)) => {
            (tag, Some(count.parse().ok().filter(|count: &u32| *count > 0).ok_or("matches count from 1")?))
        }
        None => (scope, None),
    };
    let text = Vec::from_iter(text.split_ascii_whitespace()).join(" ");
    if text.is_empty() && is_part {
        return Err("every text contains the empty one");
    }
    let (tag, text) = (if tag.is_empty() { "*" } else { tag }, literal(&text));
    let test =
        if is_part { format!("contains(normalize-space(), {text})") } else { format!("normalize-space() = {text}") };
    let innermost = format!("{test} and not((.//{tag} | .//script | .//style | .//head)[{test}])");
    let path = format!(".//{tag}[not({UNSEEN})][text()[normalize-space() and {test}] or ({innermost})]");
    Ok(count.map_or_else(|| path.clone(), |count| format!("({path})[{count}]")))
}

/// XPath has no escapes.
fn literal(text: &str) -> String {
    if text.contains('\'') { format!("concat('{}')", text.replace('\'', "', \"'\", '")) } else { format!("'{text}'") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_below_its_element() {
        for (written, path) in [("//a", ".//a"), ("(//a)[2]", "(.//a)[2]"), ("/(//a)[2]", "(.//a)[2]"), ("..", "..")] {
            assert!(matches!(parse(written, true), Ok(Locator::Xpath(own)) if own == path), "{written}");
        }
    }

    #[test]
    fn a_broken_text_locator_is_refused() {
        for written in ["{a", "{a:0}x", "{a:}x", "{^a}", "{^} "] {
            assert!(parse(written, false).is_err(), "{written}");
        }
    }
}
