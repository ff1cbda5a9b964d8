//! `karate.start`.

use std::cell::RefCell;
use std::sync::Arc;

use super::super::packed::Packed;
use super::super::value::Val;
use super::super::{Fault, Res, Session};
use crate::diagnostic::Problem;
use crate::karate::is_setup;
use crate::mock::Settings;
use crate::run::mock::{Address, Mock, Order};
use crate::run::question::{Question, to_json};

const KEYS: [&str; 8] = ["mock", "port", "ssl", "cert", "key", "arg", "pathPrefix", "cors"];

#[derive(Default)]
pub(super) struct Started {
    /// These end with the session.
    own: RefCell<Vec<Mock>>,
    /// What it has asked to be started for the whole run.
    shared: RefCell<Vec<String>>,
}

impl Session {
    pub(super) fn start_mock(&self, given: &Val) -> Res<Val> {
        let order = self.order(given)?;
        let Address { id, port, url } =
            self.waiting(self.stage.config().setup_timeout, || match self.outlasting() {
                Some(call) => self.start_for_the_run(&call, order),
                None => {
                    let context = self.stage.context.same();
                    let mock = Mock::start(&self.stage.suite, order, Arc::new(move |text| context.log(text)))?;
                    let address = mock.address();
                    self.mocking.started.own.borrow_mut().push(mock);
                    Ok(address)
                }
            })?;
        // It closes over nothing, so a once-only call can hand it to other processes.
        let stop = self.js(&format!("function () {{ karate.stopMock('{id}') }}"))?;
        Val::record([("port", Val::number(port)), ("url", url.into()), ("stop", stop)])
    }

    /// The key of the running call, if its result will be used after this session.
    fn outlasting(&self) -> Option<String> {
        let is_for_rows = || {
            self.frames().iter().any(|frame| is_setup(&frame.feature, &frame.feature.scenarios[frame.place.scenario]))
        };
        let of_setup =
            || is_for_rows().then(|| format!("{} {}", self.stage.context.test_name(), self.stage.attempt.number()));
        self.computing.borrow().last().cloned().or_else(of_setup)
    }

    /// A call whose result holds closures is made in each thread, and all of them must get the same mock.
    fn start_for_the_run(&self, call: &str, order: Order) -> Result<Address, Problem> {
        let (key, mut asked) =
            (to_json(&(call, &order.settings, order.depth)), self.mocking.started.shared.borrow_mut());
        let repeats = asked.iter().filter(|earlier| **earlier == key).count();
        asked.push(key.clone());
        Question::StartMock(format!("{key} {repeats}"), Box::new(order)).put(&self.stage.attempt)
    }

    pub(super) fn stop_mock(&self, id: &str) -> Res<()> {
        let own = self.mocking.started.own.borrow_mut().extract_if(.., |mock| mock.address().id == id).count();
        if own == 0 { Ok(Question::StopMock(id.to_owned()).put(&self.stage.attempt)?) } else { Ok(()) }
    }

    fn order(&self, given: &Val) -> Res<Order> {
        let options = if given.kind() == "map" { given.clone() } else { Val::record([("mock", given.clone())])? };
        if let Some((key, _)) = options.entries()?.iter().find(|(key, _)| !KEYS.contains(&&**key)) {
            return Err(Problem::new(format!("`karate.start` has no option `{key}`")).suggest(key, KEYS).into());
        }
        let file = |value: Val| -> Res<_> {
            let path = match &value {
                Val::Feature(path) => path.to_string().into(),
                _ => self.find_file(value.as_str().ok_or_else(|| value.is_no("path"))?)?,
            };
            Ok(std::path::absolute(&path).unwrap_or(path))
        };
        let flag = |key: &str| match options.get(key)? {
            Some(value) if value.kind() != "boolean" => Err(value.is_no(&format!("boolean for `{key}`"))),
            value => Ok(value.is_some_and(|value| value.is_true())),
        };
        let port = |text: String| text.parse().map_err(|_| format!("`{text}` is not a port from 0 to 65535"));
        let files = options.get("mock")?.map_or(Ok(Vec::new()), |files| files.each())?;
        if files.is_empty() {
            return Err("`karate.start` needs `mock`, the path of the file to serve".into());
        }
        let settings = Settings {
            files: files.into_iter().map(file).collect::<Res<_>>()?,
            host: None,
            port: options.get_text("port")?.map_or(Ok(0), port)?,
            ssl: flag("ssl")?,
            certificate: options.get("cert")?.map(file).transpose()?,
            key: options.get("key")?.map(file).transpose()?,
            prefix: options.get_text("pathPrefix")?.unwrap_or_default(),
            cors: flag("cors")?,
        };
        let argument = options.get("arg")?.as_ref().map(pack).transpose()?;
        let carried = self.stage.context.state().carried.clone();
        Ok(Order { settings, argument, carried, depth: self.mocking.served.get().map_or(0, |served| served.depth + 1) })
    }
}

fn pack(argument: &Val) -> Result<Arc<Packed>, Fault> {
    if argument.kind() != "map" {
        return Err(argument.is_no("map for `arg`"));
    }
    let packed = Packed::of(argument, &mut Vec::new())?;
    if packed.has_locals() {
        let problem = Problem::new("`arg` holds a closure or an instance, which cannot leave this scenario");
        return Err(problem.help("the mock gets a copy: pass data, or a function that is a whole step or file").into());
    }
    Ok(Arc::new(packed))
}
