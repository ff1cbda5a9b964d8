//! Load from several machines, which meet on NATS JetStream.
//!
//! A coordinator calls for agents, hands them the suite, and adds up their slices. An agent plays each run in a process
//! of its own, `command::part`, so that no run leaves threads, caches or a working directory to the next.

mod address;
mod agent;
mod archive;
mod broker;
mod coordinator;
mod crew;
pub(crate) mod order;
mod outbox;
pub(crate) mod part;
pub(crate) mod protocol;

pub(crate) use agent::serve;
pub(crate) use coordinator::coordinate;

/// How often a flag, a file or the broker is looked at.
const TICK: std::time::Duration = std::time::Duration::from_millis(25);

async fn until(mut holds: impl FnMut() -> bool) {
    while !holds() {
        tokio::time::sleep(TICK).await;
    }
}
