//! `gatf agent`: answers the calls of coordinators, one run at a time.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::Write;
use std::time::{Duration, Instant};

use async_nats::Subscriber;
use futures_util::StreamExt;
use futures_util::future::join;
use gatf_harness::is_interrupted;
use tokio::sync::watch;
use tokio::time::timeout;

use super::address::Address;
use super::archive::{MOST_ARTIFACTS, MOST_OF_A_SUITE};
use super::broker::Broker;
use super::order::Order;
use super::outbox::Outbox;
use super::part::{GO, Part};
use super::protocol::{Beat, Build, CALLS, Call, Id, Note};
use super::{TICK, until};
use crate::config::{AgentArguments, AgentChoices};
use crate::diagnostic::Problem;
use crate::load::Share;
use crate::util::unless;

/// An agent that hears of the start later than this would not be loading the server together with the others.
const LATEST_START: Duration = Duration::from_secs(1);
/// How much longer than `setupTimeout` a part may go without a note, before it is killed.
const TO_SPARE: Duration = Duration::from_secs(30);

/// One agent in one run.
struct Turn<'a> {
    broker: &'a Broker,
    arguments: &'a AgentArguments,
    run: Id,
    id: Id,
    outbox: Outbox,
    beat: watch::Sender<Beat>,
    /// Why the agent has stopped by itself.
    trouble: RefCell<Option<String>>,
}

fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

/// Until Ctrl-C.
pub(crate) fn serve(arguments: &AgentArguments) -> Result<(), Problem> {
    let (address, name) = (Address::of(&arguments.broker)?, arguments.name.clone().unwrap_or_else(usual_name));
    crate::hooks::drive(async {
        let (broker, mut answered) =
            (Broker::connect(address, AgentChoices::default().patience).await?, HashSet::new());
        while !is_interrupted() {
            // Only while it is idle, or old calls would pile up.
            let mut calls = broker.listen(CALLS.into()).await?;
            say(&format!("agent `{name}` is waiting for a run at {}", broker.address.url));
            let Ok(call) = unless(until(is_interrupted), next_call(&mut calls, &mut answered)).await else { break };
            let call = call.ok_or_else(|| Problem::new("the connection to the broker has ended"))?;
            drop(calls);
            if let Err(problem) = broker.check_again().await {
                say(&format!("error: a run is refused: {}", problem.message));
                continue;
            }
            broker.patience.set(call.patience);
            let (outbox, trouble, beat) = (Outbox::default(), RefCell::default(), watch::Sender::new(Beat::Gather));
            let turn = Turn { broker: &broker, arguments, run: call.run, id: Id::new()?, outbox, beat, trouble };
            turn.take(name.clone(), &call.build).await?;
        }
        Ok(())
    })?
}

async fn next_call(calls: &mut Subscriber, answered: &mut HashSet<Id>) -> Option<Call> {
    loop {
        match serde_json::from_slice::<Call>(&calls.next().await?.payload) {
            Ok(call) if answered.insert(call.run) => return Some(call),
            Ok(_) => {}
            Err(error) => say(&format!("warning: a call cannot be read, and may be of another version: {error}")),
        }
    }
}

fn usual_name() -> String {
    let of_variable = ["HOSTNAME", "COMPUTERNAME"].iter().find_map(|name| std::env::var(name).ok());
    let host = of_variable.or_else(|| std::fs::read_to_string("/etc/hostname").ok());
    format!("{}-{}", host.as_deref().map_or("agent", str::trim), std::process::id())
}

/// For work on files, during which the agent must still be heard.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    tokio::task::spawn_blocking(work).await.map_err(|error| error.to_string())
}

impl Turn<'_> {
    async fn take(&self, name: String, wanted: &Build) -> Result<(), String> {
        let beats = self.broker.listen(self.run.beats()).await?;
        let play = async {
            if let Some(reason) = Build::own().unfit_for(wanted) {
                say(&format!("this agent cannot serve a run: {reason}"));
                self.outbox.add(&Note::Unfit { name, reason });
            } else {
                self.outbox.add(&Note::Hello { name });
                let played = self.play().await;
                for fault in self.trouble.take().into_iter().chain(played.clone().err()) {
                    say(&format!("error: {fault}"));
                    self.outbox.add(&Note::Fault(fault));
                }
                self.outbox.add(&Note::Bye { has_artifacts: played == Ok(true) });
            }
            self.outbox.close();
        };
        let deliver = async {
            if let Err(cause) = self.outbox.deliver(self.broker, self.run, self.id).await {
                say(&format!("error: {cause}"));
                self.beat.send_replace(Beat::Stop);
            }
        };
        let _ = unless(self.follow(beats), join(play, deliver)).await;
        Ok(())
    }

    /// Keeps `beat` up to date, and never ends. Once that is `Stop`, it stays so.
    async fn follow(&self, mut beats: Subscriber) {
        let mut heard = Instant::now();
        while *self.beat.borrow() != Beat::Stop {
            let message = timeout(TICK, beats.next()).await.ok().flatten();
            let beat = match message.and_then(|message| serde_json::from_slice(&message.payload).ok()) {
                _ if is_interrupted() => Beat::Stop,
                Some(beat) => beat,
                None if self.broker.is_overdue(heard) => {
                    self.give_up("the coordinator has fallen silent".into());
                    break;
                }
                None => {
                    tokio::task::yield_now().await;
                    continue;
                }
            };
            heard = Instant::now();
            self.beat.send_if_modified(|own| *own != Beat::Stop && std::mem::replace(own, beat.clone()) != beat);
        }
        std::future::pending().await
    }

    fn give_up(&self, cause: String) {
        self.trouble.replace(Some(cause));
        self.beat.send_replace(Beat::Stop);
    }

    async fn beat_that(&self, fits: impl FnMut(&Beat) -> bool) -> Beat {
        self.beat.subscribe().wait_for(fits).await.map_or(Beat::Stop, |beat| beat.clone())
    }

    /// Whether it has stored artifacts.
    async fn play(&self) -> Result<bool, String> {
        let Beat::Prepare(crew) = self.beat_that(|beat| *beat != Beat::Gather).await else { return Ok(false) };
        let Some(index) = crew.iter().position(|id| *id == self.id) else { return Ok(false) };
        let fetch = async {
            let order = self.broker.get("the settings", &self.run.order(), MOST_OF_A_SUITE).await?;
            let order = serde_json::from_slice::<Order>(&order).map_err(|error| format!("bad settings: {error}"))?;
            Ok::<_, String>((order, self.broker.get("the suite", &self.run.suite(), MOST_OF_A_SUITE).await?))
        };
        let Ok(fetched) = unless(self.beat_that(|beat| *beat == Beat::Stop), fetch).await else { return Ok(false) };
        let ((order, suite), share) = (fetched?, Share { index, count: crew.len() });
        say(&format!("running share {} of {}", index + 1, share.count));
        let longest_silence = Some(order.setup_timeout).filter(|time| !time.is_zero()).map(|time| time + TO_SPARE);
        let secret = self.arguments.broker.variable().map(str::to_owned);
        let started = aside(move || Part::start(&suite, &(order, share), secret.as_deref())).await?;
        let mut part = started.map_err(|error| format!("could not set up the suite: {error}"))?;
        self.attend(&mut part, longest_silence).await.map_err(|error| error.to_string())?;
        let Some((packed, left_out)) = aside(move || part.artifacts()).await?? else { return Ok(false) };
        if left_out > 0 {
            let most = MOST_ARTIFACTS >> 20;
            self.outbox
                .add(&Note::Warning(format!("{left_out} artifacts are left out, since {most} MiB are the most")));
        }
        self.broker.put("the artifacts", &self.run.artifacts(self.id), &packed).await.map(|()| true)
    }

    /// Passes on beats and notes until the part has ended.
    async fn attend(&self, part: &mut Part, longest_silence: Option<Duration>) -> std::io::Result<()> {
        let (mut beats, mut heard) = (self.beat.subscribe(), Instant::now());
        let (mut is_started, mut is_stopped) = (false, false);
        loop {
            let beat = beats.borrow_and_update().clone();
            match beat {
                Beat::Go(since) if !is_started && since > LATEST_START => {
                    self.give_up(format!("it heard of the start {since:.1?} late"))
                }
                Beat::Go(_) if !std::mem::replace(&mut is_started, true) => part.tell(GO),
                Beat::Stop if !std::mem::replace(&mut is_stopped, true) => part.tell("stop"),
                _ => {}
            }
            // In this order, so that its last notes are read.
            let (status, notes) = (part.status()?, part.new_notes()?);
            let has_news = !notes.is_empty();
            self.outbox.add_lines(notes);
            match status {
                Some(status) if status.success() => return Ok(()),
                Some(status) => return Err(std::io::Error::other(format!("its process has ended with {status}"))),
                None if has_news => heard = Instant::now(),
                None if longest_silence.is_some_and(|limit| heard.elapsed() > limit) => {
                    return Err(std::io::Error::other("it has been stuck for longer than `setupTimeout`"));
                }
                None => {}
            }
            let _ = timeout(TICK, beats.changed()).await;
        }
    }
}
