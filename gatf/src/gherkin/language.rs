//! The keywords of each language that a feature may be written in.

use std::sync::{Arc, LazyLock};

use super::Clause;

const LANGUAGES: &str = include_str!("languages.txt");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
}

pub(super) struct Language {
    sections: Vec<(String, Section)>,
    /// The longest first. One without a clause goes on with that of the step before.
    steps: Vec<(String, Option<Clause>)>,
}

impl Language {
    pub(super) fn english() -> Arc<Self> {
        static ENGLISH: LazyLock<Option<Arc<Language>>> = LazyLock::new(|| Language::named("en"));
        ENGLISH.clone().expect("the table has English")
    }

    pub(super) fn named(code: &str) -> Option<Arc<Self>> {
        use Section::*;
        let is_it = |line: &&str| line.split_once(';').is_some_and(|(own, _)| own.eq_ignore_ascii_case(code));
        let mut groups = LANGUAGES.split('\n').find(is_it)?.trim_end().split(';').skip(1);
        let (mut sections, mut steps) = (Vec::new(), vec![("* ".to_owned(), Some(Clause::Any))]);
        for section in [Feature, Rule, Background, Scenario, Examples] {
            sections.extend(groups.next()?.split('|').map(|word| (word.to_owned(), section)));
        }
        for clause in [Some(Clause::Given), Some(Clause::When), Some(Clause::Then), None] {
            steps.extend(groups.next()?.split('|').map(|word| (word.replace('_', " "), clause)));
        }
        steps.sort_by_key(|(word, _)| std::cmp::Reverse(word.len()));
        Some(Arc::new(Self { sections, steps }))
    }

    /// What the words before a colon open. Some languages have one word for a scenario and for its examples.
    pub(super) fn section(&self, words: &str, in_a_scenario: bool) -> Option<Section> {
        let mut found = self.sections.iter().filter(|(own, _)| own == words).map(|(_, section)| *section);
        let exact = if in_a_scenario { found.next_back() } else { found.next() };
        // Taken for a description, these would hide their steps. "Example" and "rule" are common in prose.
        exact.or_else(|| match &*words.trim_end().to_ascii_lowercase() {
            "feature" => Some(Section::Feature),
            "background" => Some(Section::Background),
            "scenario" | "scenario outline" => Some(Section::Scenario),
            _ => None,
        })
    }

    /// The length of the keyword that a line starts with, and its clause. A tab may stand for its space.
    pub(super) fn step(&self, line: &str) -> Option<(usize, Option<Clause>)> {
        let line = line.as_bytes();
        for (word, clause) in &self.steps {
            let word = word.as_bytes();
            if word[0] == line[0]
                && line.len() >= word.len()
                && let ([start @ .., last], [own @ .., own_last]) = (word, &line[..word.len()])
                && start == own
                && (last == own_last || (*last, *own_last) == (b' ', b'\t'))
            {
                return Some((word.len(), *clause));
            }
        }
        None
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().map(|(word, _)| word.trim_end()).chain(self.sections.iter().map(|(word, _)| word.as_str()))
    }
}
