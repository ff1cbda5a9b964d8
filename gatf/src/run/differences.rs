//! Puts what the matcher has found into words.

use super::verify::shown;
use crate::diagnostic::Problem;
use crate::hooks::Context;
use crate::value::Difference;

const MOST_DIFFERENCES: usize = 50;

/// Adds a note for each. `path` spells its place, and `actual` shows what was found there.
pub(super) fn with_differences(
    mut problem: Problem,
    found: &[Difference],
    path: &dyn Fn(&Difference) -> String,
    actual: &dyn Fn(&str) -> String,
    context: &Context,
) -> Problem {
    for difference in found.iter().take(MOST_DIFFERENCES) {
        let (path, secrets) = (path(difference), &mut context.state().carried.secrets);
        // A marker, such as `#string` or `[[ANYTHING_PRESENT]]`, is no secret.
        let values =
            [&difference.expected, &difference.actual].into_iter().flatten().map(|value| value.trim_matches('"'));
        values.filter(|value| !value.starts_with(['#', '['])).for_each(|value| secrets.add_if_named(&path, value));
        let expected = difference.expected.as_deref().map_or("nothing".to_owned(), shown);
        let actual = difference.actual.as_deref().map_or("nothing".to_owned(), actual);
        let why = difference.why.as_ref().map(|why| format!("{why}: ")).unwrap_or_default();
        problem = problem.note("at", format!("{path} {why}expected {expected}, actual {actual}"));
    }
    match found.len().saturating_sub(MOST_DIFFERENCES) {
        0 => problem,
        more => problem.note("note", format!("and {more} more differences")),
    }
}
