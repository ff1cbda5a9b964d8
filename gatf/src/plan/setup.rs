//! Which tests need which set-up: the login, and the cases tagged `@setup`.

use std::collections::{BTreeMap, HashMap};

use super::Need;
use super::links::{Links, gives};
use super::order::{Cases, Entry, Id};
use crate::config::Config;
use crate::model::TestFile;

/// The set-ups that give each variable.
pub(super) fn supplies<'a>(cases: &Cases<'a>, config: &'a Config) -> HashMap<&'a str, Vec<usize>> {
    let mut supplies = HashMap::<_, Vec<_>>::new();
    for (entry, setup) in cases.all.iter().filter_map(|entry| Some((entry, entry.setup?))) {
        let token = config.login_of(entry.case).map(|auth| auth.variable.as_str());
        gives(entry.case).chain(token).for_each(|name| supplies.entry(name).or_default().push(setup));
    }
    supplies
}

/// The set-up from which a case gets a variable: the nearest in the folder tree, then the last.
pub(super) fn supplier(
    supplies: &HashMap<&str, Vec<usize>>,
    name: &str,
    reader: &Entry<'_>,
    cases: &Cases<'_>,
) -> Option<usize> {
    let candidates = supplies.get(name)?.iter().copied().filter(|&setup| is_before(setup, reader));
    candidates.max_by_key(|&setup| (nearness(&cases.all[cases.setups[setup]], reader.file), setup))
}

fn is_before(setup: usize, entry: &Entry<'_>) -> bool {
    entry.setup.is_none_or(|own| setup < own)
}

/// How many leading parts two paths share, and whether the set-up's folder holds the file.
fn nearness(setup: &Entry<'_>, file: &TestFile) -> (usize, bool) {
    let shared = setup.file.name.split('/').zip(file.name.split('/')).take_while(|(a, b)| a == b).count();
    (shared, shared >= setup.file.name.matches('/').count())
}

/// What a test of these cases needs, the nearest last, so that its variables and cookies win.
///
/// Nothing in a file shows that a case counts on a cookie or on seeded data. So a set-up that captures nothing is
/// needed by all; one that does gives its cookies to the tests in and below its folder; and so does the login to
/// all, in a suite written for upstream. `@independent` keeps a case out of these three.
pub(super) fn needs(members: &[Id], cases: &Cases<'_>, links: &Links<'_>, config: &Config) -> Vec<Need> {
    let Some(first) = members.first().map(|&id| &cases.all[id]).filter(|_| !cases.setups.is_empty()) else {
        return Vec::new();
    };
    let mut required = BTreeMap::new();
    let apart = members.iter().all(|&id| cases.all[id].case.is_marked("independent"));
    for (setup, &id) in cases.setups.iter().enumerate().filter(|(setup, _)| !apart && is_before(*setup, first)) {
        let entry = &cases.all[id];
        let for_all = is_for_all(entry, config);
        if for_all || if is_login(entry, config) { config.upstream } else { nearness(entry, first.file).1 } {
            required.insert(setup, for_all);
        }
    }
    required.extend(
        members
            .iter()
            .flat_map(|&id| &links.suppliers[id])
            .filter(|&&setup| is_before(setup, first))
            .map(|&setup| (setup, true)),
    );
    let mut needs: Vec<_> = required.into_iter().map(|(setup, required)| Need { setup, required }).collect();
    needs.sort_by_key(|need| nearness(&cases.all[cases.setups[need.setup]], first.file));
    needs
}

/// A script or a feature needs the `@setup` cases that all do, and gets the variables of those in and above its folder.
pub(super) fn of_script(file: &TestFile, cases: &Cases<'_>, config: &Config) -> Vec<Need> {
    let entry = |setup: usize| &cases.all[cases.setups[setup]];
    let all = (0..cases.setups.len()).map(|setup| Need { setup, required: is_for_all(entry(setup), config) });
    let is_near = |entry: &Entry<'_>| !is_login(entry, config) && nearness(entry, file).1;
    let mut needs: Vec<_> = all.filter(|need| need.required || is_near(entry(need.setup))).collect();
    needs.sort_by_key(|need| nearness(entry(need.setup), file));
    needs
}

fn is_login(entry: &Entry<'_>, config: &Config) -> bool {
    config.login_of(entry.case).is_some()
}

fn is_for_all(entry: &Entry<'_>, config: &Config) -> bool {
    !is_login(entry, config) && gives(entry.case).next().is_none() && entry.then.is_empty()
}
