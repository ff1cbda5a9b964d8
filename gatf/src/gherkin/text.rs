//! Cells, doc strings and placeholders, by the rules of one tool or the other.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// As cucumber-rs reads them.
    Standard,
    Karate,
}

/// Of a line that starts with `|`. What follows the last `|` is a comment.
pub(super) fn cells(line: &str, dialect: Dialect) -> Vec<String> {
    let (mut cells, mut start, mut escaped) = (Vec::new(), 1, false);
    for (at, byte) in line.bytes().enumerate().skip(1) {
        if byte == b'|' && !escaped {
            let cell = line[start..at].trim();
            cells.push(match dialect {
                _ if !cell.contains('\\') => cell.to_owned(),
                Dialect::Karate => cell.replace("\\|", "|"),
                Dialect::Standard => {
                    Vec::from_iter(cell.split("\\\\").map(|part| part.replace("\\|", "|").replace("\\n", "\n")))
                        .join("\\")
                }
            });
            start = at + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    cells
}

/// From all that stands between the fences.
pub(super) fn doc(raw: &str, dialect: Dialect) -> String {
    let raw = raw.replace('\r', "");
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let mut margins = raw.split('\n').filter(|line| !line.trim().is_empty()).map(indent);
    if dialect == Dialect::Karate {
        let margin = margins.next().unwrap_or(0);
        let lines = raw.split('\n').filter(|line| !line.is_empty());
        let lines = Vec::from_iter(lines.map(|line| if indent(line) >= margin { &line[margin..] } else { line }));
        return lines.join("\n").trim().to_owned();
    }
    // Steps that were written for cucumber-rs count on the line breaks that it leaves at both ends.
    let margin = margins.min().unwrap_or(0);
    let lines = raw.split('\n').map(|line| if line.trim().is_empty() { "" } else { &line[margin..] });
    Vec::from_iter(lines).join("\n")
}

/// Only the names of columns are placeholders, so XML stays as it is. A value is not searched again.
pub(super) fn fill<'t>(text: &'t str, values: &[(String, String)], dialect: Dialect) -> Cow<'t, str> {
    if values.is_empty() {
        return text.into();
    }
    let (mut filled, mut rest) = (String::new(), text);
    while let Some(at) = rest.find(['<', '$']) {
        filled.push_str(&rest[..at]);
        rest = &rest[at..];
        let (open, close) = if rest.starts_with('$') && dialect == Dialect::Karate { ("${", '}') } else { ("<", '>') };
        let after = |name: &str| {
            let name = if dialect == Dialect::Karate { name.trim_end_matches('!') } else { name };
            rest.strip_prefix(open)?.strip_prefix(name)?.strip_prefix(close)
        };
        let found = values.iter().find_map(|(name, value)| Some((value.as_str(), after(name)?)));
        let (value, after) = found.unwrap_or_else(|| rest.split_at(1));
        filled.push_str(value);
        rest = after;
    }
    (filled + rest).into()
}
