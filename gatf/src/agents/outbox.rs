//! An agent's notes on their way to the broker. They wait here while that is away, and hold nothing up.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::broker::{Broker, CHUNK, Piece};
use super::protocol::{Id, Note, PULSE};
use super::until;

#[derive(Default)]
pub(super) struct Outbox {
    bytes: RefCell<VecDeque<u8>>,
    is_closed: Cell<bool>,
}

impl Outbox {
    pub(super) fn add(&self, note: &Note) {
        self.add_lines(note.line());
    }

    pub(super) fn add_lines(&self, lines: Vec<u8>) {
        self.bytes.borrow_mut().extend(lines);
    }

    pub(super) fn close(&self) {
        self.is_closed.set(true);
    }

    /// Sends one piece at a time, so that they are stored in order, until it is closed and empty.
    pub(super) async fn deliver(&self, broker: &Broker, run: Id, agent: Id) -> Result<(), String> {
        for number in 0.. {
            let has_news = until(|| self.is_closed.get() || !self.bytes.borrow().is_empty());
            let _ = tokio::time::timeout(PULSE * 3, has_news).await;
            let size = self.bytes.borrow().len().min(CHUNK);
            let bytes = match size {
                0 if self.is_closed.get() => break,
                // An empty line shows that the agent is alive.
                0 => vec![b'\n'],
                _ => self.bytes.borrow_mut().drain(..size).collect(),
            };
            broker.send(run, Piece { agent, number, bytes: bytes.into() }).await?;
        }
        Ok(())
    }
}
