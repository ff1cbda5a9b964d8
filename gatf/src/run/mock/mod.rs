//! A mock that is running: a server, and a thread that answers its requests one at a time.

mod answers;
mod files;
mod openapi;
mod shared;
mod threads;

use std::rc::Rc;
use std::sync::{Arc, mpsc};

use serde::{Deserialize, Serialize};

pub(super) use files::Files;
pub(super) use shared::Shared;
pub(crate) use shared::problems;

use super::Suite;
use super::feature::Stage;
use super::karate::Packed;
use crate::diagnostic::Problem;
use crate::hooks::{self, Carried};
use crate::mock::{Call, Server, Settings};
use answers::Answers;

/// Past this, a mock most likely starts itself.
const DEEPEST: usize = 8;

/// Takes what a mock prints and how it fails, with secrets masked.
pub(crate) type Output = Arc<dyn Fn(&str) + Send + Sync>;

/// All that it takes to start a mock, in any process.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) settings: Settings,
    /// A map of variables.
    pub(crate) argument: Option<Arc<Packed>>,
    pub(crate) carried: Carried,
    /// How many mocks have led to this one, each starting the next.
    pub(crate) depth: usize,
}

/// By which a script knows a mock.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Address {
    pub(super) id: String,
    pub(super) port: u16,
    pub(super) url: String,
}

/// It ends when it is dropped.
pub(crate) struct Mock {
    pub(crate) server: Server,
    id: String,
    order: Order,
    output: Output,
    files: Arc<Files>,
}

impl Mock {
    pub(crate) fn start(suite: &Suite, order: Order, output: Output) -> Result<Self, Problem> {
        if order.depth > DEEPEST {
            return Err(Problem::new(format!("mocks start each other more than {DEEPEST} deep")));
        }
        let files = Arc::<Files>::default();
        let server = Server::start(&order.settings, load(suite, &order, &output, &files)?)?;
        Ok(Self { server, id: format!("{:016x}", fastrand::u64(..)), order, output, files })
    }

    pub(super) fn address(&self) -> Address {
        Address { id: self.id.clone(), port: self.server.port, url: self.server.url.clone() }
    }

    /// Returns whether a file has changed. After an error the mock is the one that it was.
    pub(crate) fn reload_if_changed(&mut self, suite: &Suite) -> Result<bool, Problem> {
        let has_changed = self.files.have_changed();
        if has_changed {
            crate::contract::Spec::forget_all();
            self.server.hand_over(load(suite, &self.order, &self.output, &self.files)?);
        }
        Ok(has_changed)
    }
}

/// The thread goes on until nothing can send it a request.
fn load(suite: &Suite, order: &Order, output: &Output, files: &Arc<Files>) -> Result<mpsc::Sender<Call>, Problem> {
    let ((calls, inbox), (tell, told)) = (mpsc::channel::<Call>(), mpsc::channel());
    let (own, order, output, files) = (suite.apart(), order.clone(), output.clone(), files.clone());
    threads::run(Box::new(move || {
        let served = Stage::alone(own, order.carried.clone(), |stage| {
            let mut answers = Answers::start(Rc::new(stage), &order, output, files)?;
            let _ = tell.send(Ok(()));
            inbox.into_iter().for_each(|(request, reply)| drop(reply.send(answers.answer(request))));
            Ok(())
        });
        let _ = tell.send(served.flatten());
    }))?;
    hooks::wait_for(&told, "the start of the mock", &suite.config)?.map(|()| calls)
}
