//! The dynamic values in a string: `{{VARIABLE}}`, `${[scenarioContext][…]}` and `[[DEFAULT_AUTO_VALUE]]`.

const AUTOMATIC: &str = "[[DEFAULT_AUTO_VALUE]]";

#[derive(Debug, PartialEq)]
pub(crate) enum Piece<'t> {
    Literal(&'t str),
    Variable(&'t str),
    /// As it is written, and its segments after the first.
    Formula(&'t str, Vec<&'t str>),
}

pub(super) fn may_be_in(text: &str) -> bool {
    text.contains("${") || text.contains("{{") || is_automatic(text)
}

pub(crate) fn is_automatic(text: &str) -> bool {
    text.eq_ignore_ascii_case(AUTOMATIC)
}

/// The variable of `[[$NAME]]`, which only a user's name or password may be.
pub(crate) fn credential_variable(text: &str) -> Option<&str> {
    text.strip_prefix("[[$")?.strip_suffix("]]")
}

pub(crate) fn pieces(text: &str) -> Result<Vec<Piece<'_>>, String> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (brace, _) in text.match_indices('{') {
        if brace < done {
            continue;
        }
        let (start, length, piece) = if text[done..brace].ends_with('$') {
            let rest = &text[brace - 1..];
            let end = rest.find('}').ok_or_else(|| format!("the formula `{rest}` has no closing `}}`"))?;
            (brace - 1, end + 1, formula(&rest[..=end])?)
        } else if let Some(name) = variable(&text[brace..]) {
            (brace, name.len() + 4, Piece::Variable(name))
        } else {
            continue;
        };
        pieces.extend((start > done).then(|| Piece::Literal(&text[done..start])).into_iter().chain([piece]));
        done = start + length;
    }
    pieces.extend((done < text.len()).then(|| Piece::Literal(&text[done..])));
    Ok(pieces)
}

fn variable(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("{{")?;
    let (name, after) = rest.split_at(rest.find(['{', '}'])?);
    Some(name).filter(|name| !name.is_empty() && after.starts_with("}}"))
}

fn formula(written: &str) -> Result<Piece<'_>, String> {
    let inner = written[2..written.len() - 1].trim();
    if matches!(inner, "" | "EMPTY_STRING") {
        return Ok(Piece::Literal(""));
    }
    let segments = inner.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let segments = Vec::from_iter(segments.into_iter().flat_map(|segments| segments.split("][")));
    let is_whole = |segment: &&str| !segment.is_empty() && segment.matches('[').count() == segment.matches(']').count();
    if segments.len() < 2 || !segments.iter().all(is_whole) {
        return Err(format!("`{written}` is not a formula such as `${{[scenarioContext][testData][uri]}}`"));
    }
    Ok(Piece::Formula(written, segments[1..].to_vec()))
}

/// Whether a segment names a property, whose first letter may be a capital.
pub(crate) fn names(segment: &str, property: &str) -> bool {
    segment.eq_ignore_ascii_case(property) && segment.get(1..) == property.get(1..)
}
