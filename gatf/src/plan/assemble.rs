//! Turns linked cases into named tests.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fnv::FnvHashMap;
use gatf_harness::name::{identifier, make_unique};
use gatf_harness::{Label, Part, Test};

use super::links::{Links, Scope, gives};
use super::neighbours::Neighbourhood;
use super::order::{Cases, Id, RowCount};
use super::{Input, Job, Member, Neighbours, Unit, Work, features, label, row_label, scripts, setup};
use crate::config::Globals;
use crate::hooks::{self, Kind};
use crate::model::TestFile;
use crate::template;

const MOST_REASONS: usize = 8;

struct Assembly<'a> {
    cases: &'a Cases<'a>,
    input: &'a Input<'a>,
    /// The Rust path of each file.
    modules: Vec<String>,
    /// The last segment of each case's Rust path.
    names: Vec<String>,
    writing_files: HashSet<usize>,
    no_setups: Arc<Vec<(String, Unit)>>,
    setups: Arc<Vec<(String, Unit)>>,
}

pub(super) fn tests(cases: &Cases<'_>, links: &mut Links<'_>, input: &Input<'_>) -> Vec<Test<Job>> {
    let mut assembly = Assembly {
        cases,
        input,
        modules: modules(input.files),
        names: case_names(input.files),
        writing_files: cases
            .all
            .iter()
            .filter(|entry| entry.case.writes() || entry.file.has_hooks_around_tests())
            .map(|entry| entry.file_id)
            .collect(),
        no_setups: Arc::default(),
        setups: Arc::default(),
    };
    assembly.setups =
        Arc::new(cases.setups.iter().map(|&id| (assembly.path(id), assembly.unit(&[id], links).0)).collect());

    // Each test's root cases, at the place of the first.
    let (mut units, mut places) = (Vec::<(Option<usize>, Vec<Id>)>::new(), HashMap::new());
    for &id in cases.order.iter().filter(|&&id| cases.all[id].is_root) {
        let workflow = links.workflow_of(id);
        match workflow
            .map(|workflow| *places.entry(workflow).or_insert(units.len()))
            .and_then(|place| units.get_mut(place))
        {
            Some((_, roots)) => roots.push(id),
            None => units.push((workflow, vec![id])),
        }
    }
    let (mut names, mut reasons) = (assembly.workflow_names(links), assembly.reasons(links));

    let broken = input.files.iter().zip(&assembly.modules).filter(|(file, _)| !file.errors.is_empty());
    let mut tests: Vec<_> = broken.map(|(file, module)| broken_file(file, module)).collect();
    let mut neighbourhood = Neighbourhood::of(cases, input);
    for (workflow, roots) in units {
        let (unit, members) = assembly.unit(&roots, links);
        let (first, name) = (roots[0], workflow.and_then(|workflow| names.remove(&workflow)));
        let mut work = Work {
            setups: if unit.needs.is_empty() && cases.all[first].setup.is_none() {
                &assembly.no_setups
            } else {
                &assembly.setups
            }
            .clone(),
            unit: Arc::new(unit),
            row: None,
            rust: None,
            script: None,
            scenario: None,
            reports_setup: cases.all[first].setup,
            neighbours: Neighbours::default(),
            why: workflow.and_then(|workflow| reasons.remove(&workflow)).unwrap_or_default(),
        };
        if workflow.is_none() && work.reports_setup.is_none() {
            work.neighbours = neighbourhood.around(first);
        }
        assembly.add(&mut tests, name, &members, work, links);
    }
    for (index, (file, module)) in input.files.iter().zip(&assembly.modules).enumerate() {
        if file.script.is_none() && file.feature.is_none() {
            continue;
        }
        let needs = setup::of_script(file, cases, input.config);
        let setups = if needs.is_empty() { &assembly.no_setups } else { &assembly.setups }.clone();
        let work = Work { setups, unit: Arc::new(Unit { needs, ..Unit::default() }), ..Work::default() };
        if let Some(script) = &file.script {
            tests.extend(scripts::tests(file, script, module, &input.config.browsing.browsers, &work));
        } else if let Some(feature) = &file.feature {
            tests.extend(features::tests(file, feature, module, index, input.config, &work));
        }
    }
    tests
}

fn broken_file(file: &TestFile, module: &str) -> Test<Job> {
    let label = Label { file: file.name.clone(), line: 1, ..Label::named("the file cannot be loaded".into()) };
    let mut test = Test::new(module.to_owned(), label, Job::Broken(file.name.clone()));
    test.parts[0].opaque = true;
    test
}

/// `orders/create.xml` is `orders::create`. Beside it, `orders/create.json` is `orders::create_json`.
fn modules(files: &[Arc<TestFile>]) -> Vec<String> {
    let path = |name: &str| name.split('/').map(identifier).collect::<Vec<_>>().join("::");
    let mut taken = HashSet::new();
    let module = |file: &Arc<TestFile>| {
        let plain = path(
            file.name.rsplit_once('.').filter(|_| !file.source.path.is_dir()).map_or(&file.name, |(stem, _)| stem),
        );
        if taken.insert(plain.clone()) { plain } else { path(&file.name) }
    };
    let mut modules: Vec<_> = files.iter().map(module).collect();
    make_unique(&mut modules);
    modules
}

fn case_names(files: &[Arc<TestFile>]) -> Vec<String> {
    let of_file = |file: &Arc<TestFile>| {
        let name = |case: &crate::model::Case| {
            if case.tags.is_empty() { identifier(&case.name) } else { identifier(&case.bare_name()) }
        };
        let mut names: Vec<_> = file.cases.iter().map(name).collect();
        make_unique(&mut names);
        names
    };
    files.iter().flat_map(of_file).collect()
}

impl Assembly<'_> {
    fn path(&self, id: Id) -> String {
        format!("{}::{}", self.modules[self.cases.all[id].file_id], self.names[id])
    }

    /// A workflow is named after its first file, unless it is made of flows or single cases only.
    fn workflow_names(&self, links: &mut Links<'_>) -> HashMap<usize, String> {
        let mut names = HashMap::new();
        for whole_files in [true, false] {
            for index in 0..links.groups.len() {
                let (root, group) = (links.root(index), &links.groups[index]);
                if (group.scope == Scope::File) == whole_files {
                    names.entry(root).or_insert_with(|| match group.scope {
                        Scope::File => self.modules[group.file_id].clone(),
                        Scope::Flow(name) => format!("{}::{}", self.modules[group.file_id], identifier(name)),
                        Scope::Independent(id) => self.path(id),
                    });
                }
            }
        }
        names
    }

    fn reasons(&self, links: &mut Links<'_>) -> HashMap<usize, Vec<String>> {
        let mut reasons = HashMap::<_, Vec<String>>::new();
        for (group, reason) in std::mem::take(&mut links.reasons).into_iter().filter(|_| self.input.explain) {
            let list = reasons.entry(links.root(group)).or_default();
            match list.len() {
                ..MOST_REASONS => list.push(reason.explain(self.cases)),
                MOST_REASONS => list.push("and more".into()),
                _ => {}
            }
        }
        reasons
    }

    /// The unit of these roots and of all that they name, and the cases that are its members.
    fn unit(&self, roots: &[Id], links: &Links<'_>) -> (Unit, Vec<Id>) {
        let (mut ids, mut places) = (Vec::new(), FnvHashMap::default());
        let mut waiting: Vec<_> = roots.iter().rev().copied().collect();
        while let Some(id) = waiting.pop() {
            places.entry(id).or_insert_with(|| {
                waiting.extend(self.cases.all[id].then.iter().rev());
                ids.push(id);
                ids.len() - 1
            });
        }
        let mut savers = FnvHashMap::default();
        let member = |&id: &Id| {
            let entry = &self.cases.all[id];
            let mut after: Vec<_> =
                self.cases.dependencies(id).filter_map(|needed| places.get(&needed).copied()).collect();
            // Its request would go out with an empty or an old value in place of the one that was not saved.
            if entry.case.is_yaml() && ids.len() > 1 {
                entry.case.for_each_template(|template| template.variables(&mut |name| after.extend(savers.get(name))));
                savers.extend(gives(entry.case).filter(|_| !entry.case.skip).map(|name| (name, places[&id])));
            }
            let then = entry.then.iter().map(|named| places[named]).collect();
            Member {
                file: entry.file.name.clone(),
                stamp: entry.file.stamp,
                index: entry.index,
                then,
                after,
                fault: entry.fault.clone(),
            }
        };
        let (members, steps) = (ids.iter().map(member).collect(), roots.iter().map(|root| places[root]).collect());
        (Unit { members, steps, needs: setup::needs(&ids, self.cases, links, self.input.config) }, ids)
    }

    /// Adds the test of a workflow or of a lone case, or a test for each row of a lone case.
    fn add(&self, tests: &mut Vec<Test<Job>>, workflow: Option<String>, members: &[Id], work: Work, links: &Links<'_>) {
        let (entries, first) = (&self.cases.all, &self.cases.all[members[0]]);
        let part = |&id: &Id| Part {
            path: (workflow.is_some() || members.len() > 1).then(|| self.path(id)),
            label: label(entries[id].file, entries[id].case),
            opaque: false,
        };
        let parts: Vec<_> = members.iter().map(part).collect();
        let mut skips = work.unit.steps.iter().map(|&step| self.static_skip(members[step], links));
        let sound = work.unit.members.iter().all(|member| member.fault.is_none());
        let ignored = skips
            .next()
            .flatten()
            .filter(|_| sound && work.reports_setup.is_none() && skips.all(|skip| skip.is_some()));
        let lane = members.iter().map(|&id| entries[id].file_id).find(|file| self.writing_files.contains(file));
        let alone = workflow.is_none()
            && work.reports_setup.is_none()
            && sound
            && first.case.is_valid()
            && !first.case.concurrent_rows;
        let name = workflow.unwrap_or_else(|| self.path(members[0]));
        match first.rows {
            RowCount::Known(count @ 1.., _) if alone => tests.extend((0..count).map(|row| {
                let job = Job::Cases(Work { row: Some((row, count)), ..work.clone() });
                Test {
                    ignored: ignored.clone(),
                    lane,
                    ..Test::new(format!("{name}::row_{}", row + 1), row_label(&parts[0].label, row), job)
                }
            })),
            _ => tests.push(Test { name, parts, ignored, lane, locks: Vec::new(), job: Job::Cases(work) }),
        }
    }

    /// Why a case is known already not to run. nextest cannot skip a test once it has started.
    fn static_skip(&self, id: Id, links: &Links<'_>) -> Option<String> {
        let entry = &self.cases.all[id];
        match (entry.case, &entry.rows) {
            (case, _) if case.skip => Some(self.input.config.secrets().mask(&case.why_skipped()).into_owned()),
            (case, _) if !case.is_valid() => None,
            (_, RowCount::Known(0, _)) => Some("its provider has no rows".into()),
            (case, _) => {
                let condition = &case.condition.as_ref()?.value;
                let sets_variables = |function: &&hooks::Registration| function.kind < Kind::AfterEach;
                let mut scope = OnlyGlobals { globals: &self.input.config.globals, rng: None };
                let settled = !links.reads_captures[id] && !hooks::all().iter().any(sets_variables);
                let is_false = settled && condition.parsed.holds(&mut scope) == Ok(false) && scope.rng.is_none();
                is_false.then(|| {
                    self.input.config.globals.secrets.mask(&format!("`{}` is false", condition.text)).into_owned()
                })
            }
        }
    }
}

struct OnlyGlobals<'a> {
    globals: &'a Globals,
    rng: Option<fastrand::Rng>,
}

impl template::Scope for OnlyGlobals<'_> {
    fn variable(&mut self, name: &str) -> Result<Option<String>, String> {
        self.globals.get(name)
    }

    fn cell(&mut self, _: &str, _: usize, _: &str) -> Result<String, String> {
        Err("only the run can tell".into())
    }

    fn rng(&mut self) -> &mut fastrand::Rng {
        self.rng.get_or_insert_default()
    }
}
