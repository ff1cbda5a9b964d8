//! Environment variables that a test file can do without. It might pass on its default, so an agent must know of those
//! that only its coordinator has.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::util::lock;

/// Those of the coordinator, and whether each was missed here.
static EXPECTED: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());

pub(crate) fn get(name: &str) -> Option<String> {
    let value = std::env::var(name).ok();
    if value.is_none() {
        lock(&EXPECTED).get_mut(name).into_iter().for_each(|is_missed| *is_missed = true);
    }
    value
}

#[cfg(feature = "agents")]
pub(crate) fn names() -> Vec<String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).collect()
}

#[cfg(feature = "agents")]
pub(crate) fn expect(names: &[String]) {
    lock(&EXPECTED).extend(names.iter().map(|name| (name.clone(), false)));
}

#[cfg(feature = "agents")]
pub(crate) fn missed() -> Vec<String> {
    lock(&EXPECTED).iter().filter(|(_, is_missed)| **is_missed).map(|(name, _)| name.clone()).collect()
}
