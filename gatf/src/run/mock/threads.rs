//! The threads that answer for mocks. Each is used again, since a thread's JavaScript engine is never freed and a
//! suite may start a mock for every scenario.

use std::sync::{Mutex, mpsc};

use crate::diagnostic::Problem;
use crate::hooks;
use crate::util::lock;

type Work = Box<dyn FnOnce() + Send>;

static IDLE: Mutex<Vec<mpsc::Sender<Work>>> = Mutex::new(Vec::new());

pub(super) fn run(work: Work) -> Result<(), Problem> {
    if let Some(idle) = lock(&IDLE).pop() {
        return idle.send(work).map_err(|_| Problem::new("the thread for the mock has ended"));
    }
    hooks::spawn_thread("gatf-mock", move || {
        let (sender, inbox) = mpsc::channel();
        for work in [work].into_iter().chain(inbox) {
            work();
            lock(&IDLE).push(sender.clone());
        }
    })
}
