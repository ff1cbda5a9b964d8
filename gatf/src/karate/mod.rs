//! Karate's language: its steps, its expressions, its JSON and its XML. `run::karate` gives them their effect.

pub(crate) mod expression;
pub(crate) mod json;
pub(crate) mod statement;
#[cfg(test)]
mod tests;
pub(crate) mod xml;
mod xml_path;

pub(crate) use statement::Statement;

use crate::gherkin::{Dialect, Feature, Heading, Scenario, Step};

fn is_step(feature: &Feature, step: &Step) -> bool {
    feature.fill(step, &[], Dialect::Karate).is_ok_and(|filled| Statement::parse(&filled).is_some())
}

fn steps(feature: &Feature) -> impl Iterator<Item = &Step> {
    feature.background.iter().chain(feature.scenarios.iter().flat_map(|scenario| &scenario.steps))
}

/// Whether it is Karate's, so that tags such as `@setup` have their meaning. A few steps may be Rust's or wrong.
pub(crate) fn is_written_in(feature: &Feature) -> bool {
    let is_code = |step: &&Step| is_step(feature, step) && !is_prose(feature.text(&step.span));
    2 * steps(feature).filter(is_code).count() >= steps(feature).count().max(1)
}

pub(crate) fn is_partly_in(feature: &Feature) -> bool {
    steps(feature).any(|step| is_step(feature, step) && !is_prose(feature.text(&step.span)))
}

/// Three words in a row are no code, unless a string holds them.
pub(crate) fn is_prose(step: &str) -> bool {
    let is_word = |word: &&str| word.chars().all(char::is_alphabetic);
    !step.contains(['=', '(']) && !step.starts_with("match") && step.split(' ').take(3).filter(is_word).count() == 3
}

pub(crate) fn is_setup(feature: &Feature, scenario: &Scenario) -> bool {
    let heading = &scenario.heading;
    (heading.has_tag("setup") || heading.tag_values("setup").next().is_some()) && is_written_in(feature)
}

pub(crate) fn is_mock(feature: &Feature) -> bool {
    const ROUTING: [&str; 6] =
        ["pathMatches(", "methodIs(", "typeContains(", "acceptContains(", "headerContains(", "paramExists("];
    let routes = |name: &str| {
        name.contains('(') && ROUTING.iter().any(|call| name.trim_start_matches(['!', '(']).starts_with(call))
    };
    feature.scenarios.iter().any(|scenario| routes(&scenario.heading.name))
}

/// Whether a step of its own sends a request that may change something.
pub(crate) fn writes(feature: &Feature) -> bool {
    steps(feature).any(|step| match feature.text(&step.span).as_bytes() {
        [b'm', b'e', b't', b'h', b'o', b'd', b' ', verb @ ..] => {
            !["get", "head", "options"].iter().any(|safe| verb.trim_ascii().eq_ignore_ascii_case(safe.as_bytes()))
        }
        text => text.starts_with(b"soap action"),
    })
}

/// Why `@env` or `@envnot` leaves a scenario out.
pub(crate) fn wrong_environment(heading: &Heading, env: Option<&str>) -> Option<String> {
    let wanted = Vec::from_iter(heading.tag_values("env"));
    if !wanted.is_empty() && !env.is_some_and(|env| wanted.contains(&env)) {
        return Some(format!("it needs `--env {}`", wanted.join("` or `--env ")));
    }
    heading.tag_values("envnot").find(|own| Some(*own) == env).map(|env| format!("it is not for `--env {env}`"))
}

/// The quoted names in a feature or a script that could be taken for test files.
pub(crate) fn data_files(text: &str) -> impl Iterator<Item = &str> {
    let is_data = |name: &&str| {
        name.rsplit_once('.')
            .is_some_and(|(_, ending)| matches!(ending, "json" | "xml" | "csv" | "yaml" | "yml" | "xlsx" | "xls"))
    };
    text.lines().filter(|line| line.contains("read")).flat_map(|line| line.split(['\'', '"']).skip(1)).filter(is_data)
}
