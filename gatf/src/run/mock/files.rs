//! The files that a mock is made of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::discover::stamp;
use crate::model::Stamp;
use crate::util::lock;

/// Each as it was when it was first read.
#[derive(Default)]
pub(in crate::run) struct Files(Mutex<BTreeMap<PathBuf, Stamp>>);

impl Files {
    pub(in crate::run) fn add(&self, path: &Path) {
        let mut all = lock(&self.0);
        if !all.contains_key(path) {
            // Requests may spell one file in any number of ways.
            let has_detours = path.components().any(|part| part == std::path::Component::ParentDir);
            let own = has_detours.then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.to_owned());
            all.entry(own).or_insert_with(|| stamp(path));
        }
    }

    pub(in crate::run) fn paths(&self) -> Vec<PathBuf> {
        lock(&self.0).keys().cloned().collect()
    }

    /// Since this was last asked.
    pub(super) fn have_changed(&self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut *lock(&self.0) {
            has_changed |= std::mem::replace(known, stamp(path)) != *known;
        }
        has_changed
    }
}
