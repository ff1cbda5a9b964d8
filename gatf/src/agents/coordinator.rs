//! `gatf load --agents N`: gathers agents, starts them together, and judges what they report.

use std::path::Path;
use std::time::{Duration, Instant};

use gatf_harness::{Test, is_interrupted};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::address::Address;
use super::archive::{self, MOST_ARTIFACTS};
use super::broker::Broker;
use super::crew::Crew;
use super::order::{self, Order};
use super::protocol::{Beat, Build, CALLS, Call, Id, PULSE, json};
use super::{TICK, until};
use crate::config::{Choices, Config, Load};
use crate::diagnostic::Problem;
use crate::load::{Summary, Totals};
use crate::plan::Job;
use crate::util::unless;

/// What agents need for their last figures after Ctrl-C, besides the patience.
const TO_STOP: Duration = Duration::from_secs(5);

struct Coordinator<'a> {
    broker: &'a Broker,
    run: Id,
    beat: watch::Sender<Beat>,
}

/// `watch` is called as figures come in.
pub(crate) fn coordinate(
    (config, choices): (&Config, &Choices),
    load: &Load,
    tests: &[Test<Job>],
    watch: &mut dyn FnMut(&Totals),
) -> Result<Summary, Problem> {
    let chosen = &choices.load.agents;
    let (wanted, users) = (chosen.count()?, load.profile.most_users());
    if users < wanted {
        return Err(format!("{wanted} agents need a user each, but the run has {users}").into());
    }
    let address = Address::of(&chosen.broker)?;
    order::check_env_files(config, tests)?;
    let suite = order::pack(config, chosen.broker.credentials.as_deref())?;
    let order = json(&Order::new(config, choices, &load.profile, tests));
    let artifacts = config.report_dir.join(crate::load::FOLDER).join(gatf_harness::name::identifier(&load.name));
    let mut crew = Crew::new(wanted, Path::new(&config.site.shown(&artifacts)));
    let has_started = crate::hooks::drive(async {
        let broker = Broker::connect(address, chosen.patience).await?;
        let coordinator = Coordinator { broker: &broker, run: Id::new()?, beat: watch::Sender::new(Beat::Gather) };
        let has_started = coordinator.lead(&mut crew, [&suite, &order], chosen.wait, watch).await;
        coordinator.end(&mut crew, &artifacts).await;
        Ok::<_, Problem>(has_started)
    })??;
    let secrets = config.secrets();
    crew.warnings.iter().for_each(|warning| eprintln!("warning: {}", secrets.mask(warning)));
    if has_started {
        let faults = crew.faults.iter().map(|fault| secrets.mask(fault).into_owned()).collect();
        return Ok(Summary::of(&load.name, crew.totals, &load.profile.thresholds, faults));
    }
    let problem = Problem::new(crew.faults.join("\n"));
    Err(crew.unfit.into_iter().fold(problem, |problem, unfit| problem.note("unfit", unfit)))
}

impl Coordinator<'_> {
    /// Whether the load has started. If the run has not come to its end, the crew has a fault.
    async fn lead(
        &self,
        crew: &mut Crew,
        [suite, order]: [&[u8]; 2],
        wait: Duration,
        watch: &mut dyn FnMut(&Totals),
    ) -> bool {
        let mut has_started = false;
        let follow = async {
            let (broker, mut place) = (self.broker, self.broker.end().await?);
            broker.put("the suite", &self.run.suite(), suite).await?;
            broker.put("the settings", &self.run.order(), order).await?;
            let (since, mut is_stopped) = (Instant::now(), false);
            loop {
                if is_interrupted() && !std::mem::replace(&mut is_stopped, true) {
                    crew.faults.push(crate::run::load::STOPPED.into());
                }
                broker.receive(self.run, &mut place).await?.into_iter().for_each(|piece| crew.take(piece));
                crew.review(|heard| broker.is_overdue(heard));
                watch(&crew.totals);
                if !crew.is_complete && since.elapsed() > wait {
                    let (joined, url) = (crew.members.len(), &broker.address.url);
                    return Err(format!(
                        "only {joined} of {} agents have joined in {wait:?}; start more with `gatf agent` on {url}",
                        crew.totals.sources
                    ));
                }
                let beat = match () {
                    () if !crew.faults.is_empty() => Beat::Stop,
                    () if !crew.is_complete => Beat::Gather,
                    () if crew.members.iter().all(|member| member.is_ready) => Beat::Go(Duration::ZERO),
                    () => Beat::Prepare(crew.members.iter().map(|member| member.id).collect()),
                };
                has_started |= matches!(beat, Beat::Go(_));
                if if has_started { crew.members.iter().all(|member| member.is_gone) } else { beat == Beat::Stop } {
                    return Ok(());
                }
                self.beat.send_if_modified(|own| std::mem::replace(own, beat.clone()) != beat);
                sleep(2 * TICK).await;
            }
        };
        let out_of_time = async {
            until(is_interrupted).await;
            sleep(self.broker.patience.get() + TO_STOP).await;
        };
        match unless(unless(out_of_time, self.keep_beat()), follow).await {
            Ok(followed) => crew.faults.extend(followed.err()),
            Err(_) => crew.faults.push("the run was stopped, and not all agents have sent their last figures".into()),
        }
        has_started
    }

    /// Never ends. It is apart from the reading, which may have to wait.
    async fn keep_beat(&self) {
        let call = Call { run: self.run, build: Build::own(), patience: self.broker.patience.get() };
        let (mut beats, mut start) = (self.beat.subscribe(), None);
        loop {
            let mut beat = beats.borrow_and_update().clone();
            match &mut beat {
                Beat::Gather => self.broker.announce(CALLS.into(), &call).await,
                Beat::Go(since) => *since = start.get_or_insert_with(Instant::now).elapsed(),
                _ => {}
            }
            self.broker.announce(self.run.beats(), &beat).await;
            let _ = timeout(PULSE, beats.changed()).await;
        }
    }

    /// Frees the agents that still wait, fetches the artifacts, and removes the run from the broker.
    async fn end(&self, crew: &mut Crew, artifacts: &Path) {
        self.broker.announce(self.run.beats(), &Beat::Stop).await;
        if crew.members.iter().any(|member| member.is_ready) {
            // Those of an earlier run. If they stay, unpacking fails and says so.
            let _ = std::fs::remove_dir_all(artifacts);
        }
        let senders = Vec::from_iter(crew.members.iter().filter(|member| member.has_artifacts));
        for member in &senders {
            let fetch = async {
                let packed = self.broker.get("them", &self.run.artifacts(member.id), MOST_ARTIFACTS).await?;
                std::fs::create_dir_all(artifacts)
                    .and_then(|()| archive::unpack(&packed, &artifacts.join(&member.name), MOST_ARTIFACTS))
                    .map_err(|error| error.to_string())
            };
            if let Err(cause) = fetch.await {
                crew.faults.push(format!("the artifacts of agent `{}` are lost: {cause}", member.name));
            }
        }
        let objects = senders.iter().map(|member| self.run.artifacts(member.id));
        self.broker.forget(self.run, objects.chain([self.run.suite(), self.run.order()])).await;
    }
}
