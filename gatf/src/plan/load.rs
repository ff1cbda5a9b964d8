//! Makes a test of each load profile.

use gatf_harness::name::{identifier, make_unique};
use gatf_harness::{Label, Lock, Test};

use super::{Job, SERIAL};
use crate::config::Config;

pub(crate) fn add_load_tests(tests: &mut Vec<Test<Job>>, config: &Config) {
    if config.loads.is_empty() {
        return;
    } else if config.loads.iter().any(|load| load.replaces_tests) {
        tests.retain(|test| !matches!(&test.job, Job::Cases(work) if work.rust.is_none()));
    }
    // Other tests would spoil its figures.
    for test in tests.iter_mut().filter(|test| test.locks.iter().all(|lock| lock.name != SERIAL)) {
        test.locks.push(Lock { name: SERIAL.into(), shared: true });
    }
    for load in &config.loads {
        let label = Label { tags: vec!["load".into()], ..Label::named(format!("the load profile {}", load.name)) };
        let mut test = Test::new(format!("load::{}", identifier(&load.name)), label, Job::Load(load.name.clone()));
        test.ignored = (!load.replaces_tests).then(|| "it is a load profile".into());
        (test.parts[0].opaque, test.locks) = (load.replaces_tests, vec![Lock { name: SERIAL.into(), shared: false }]);
        tests.push(test);
    }
    make_unique(tests.iter_mut().map(|test| &mut test.name));
}
