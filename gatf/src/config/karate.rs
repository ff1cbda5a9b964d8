//! What Karate takes from the JVM: its environment, its properties and its class path.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Choices, Config, find_file};
use crate::diagnostic::Problem;

/// Where Maven and Gradle projects keep what they put on the class path.
const SOURCE_FOLDERS: [&str; 3] = ["src/test/java", "src/test/resources", "src/test/kotlin"];

pub(crate) struct KarateSettings {
    pub(crate) env: Option<String>,
    pub(crate) properties: Vec<(String, String)>,
    pub(crate) request_timeout: Duration,
    config_dir: Option<String>,
}

impl Default for KarateSettings {
    fn default() -> Self {
        Self { env: None, properties: Vec::new(), request_timeout: Duration::from_secs(30), config_dir: None }
    }
}

impl KarateSettings {
    pub(super) fn choose(&mut self, choices: &Choices) {
        let property = |name| choices.property(name).filter(|value| !value.is_empty()).map(str::to_owned);
        self.env = choices.environment.clone().or_else(|| property("karate.env"));
        (self.properties, self.config_dir) = (choices.properties.clone(), property("karate.config.dir"));
    }
}

impl Config {
    fn class_path(&self) -> Vec<PathBuf> {
        let root = &self.site.root;
        [root.clone(), self.test_dir.clone()]
            .into_iter()
            .chain(SOURCE_FOLDERS.map(|folder| root.join(folder)))
            .collect()
    }

    /// Finds a file that a feature names. `callers` are the files of the features that led to it, its own first.
    pub(crate) fn karate_file(&self, written: &str, callers: &[&Path]) -> Result<PathBuf, Problem> {
        let beside = callers.iter().filter_map(|file| file.parent()).map(Path::to_owned);
        let (name, folders) = match written.split_once(':') {
            Some(("classpath", name)) => (name.trim_start_matches('/'), self.class_path()),
            Some(("this", name)) => (name.trim_start_matches('/'), beside.take(1).collect()),
            Some(("file", name)) => (name, vec![std::env::current_dir().unwrap_or_default(), self.site.root.clone()]),
            _ => match written.strip_prefix('/').filter(|_| !Path::new(written).exists()) {
                Some(name) => (name, self.class_path()),
                None => (written, beside.collect()),
            },
        };
        find_file(name.trim(), &Vec::from_iter(folders.iter().map(PathBuf::as_path)), &self.site)
    }

    /// Those that there are, in the order in which they run.
    pub(crate) fn karate_configs(&self) -> Vec<PathBuf> {
        let chosen = self
            .karate
            .config_dir
            .as_deref()
            .map(|folder| self.site.root.join(folder.trim_start_matches("classpath:").trim_start_matches("file:")));
        let folders = Vec::from_iter(chosen.into_iter().chain(self.class_path()));
        let of_env = self.karate.env.as_ref().map(|env| format!("karate-config-{env}.js"));
        let names = ["karate-base.js", "karate-config.js"].into_iter().chain(of_env.as_deref());
        names.filter_map(|name| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())).collect()
    }
}
