//! The connection to NATS, with the stream of notes and the object store that all runs share.

use std::cell::Cell;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::stream::{DirectGetErrorKind, StorageType, Stream};
use async_nats::jetstream::{self, object_store};
use async_nats::{Client, ConnectErrorKind, Subscriber};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use tokio::io::AsyncReadExt;
use tokio::time::{sleep, timeout};

use super::address::Address;
use super::protocol::{Id, NOTES, json};
use super::until;
use crate::diagnostic::Problem;
use crate::util::{unless, with_causes};

/// Of the stream and of the bucket.
const STORE: &str = "gatf";
/// What a coordinator that has died leaves behind expires after this.
const KEPT: Duration = Duration::from_secs(15 * 60);
/// How long the broker may be away.
const OUTAGE: Duration = Duration::from_secs(60);
const TRANSFER: Duration = Duration::from_secs(5 * 60);
const BETWEEN_TRIES: Duration = Duration::from_millis(200);
/// The most bytes in a message. The object store cuts its chunks to the same size.
pub(super) const CHUNK: usize = 128 << 10;
const READS_AT_ONCE: usize = 32;

type Tried<T> = Result<T, async_nats::Error>;

pub(super) struct Broker {
    pub(super) address: Address,
    client: Client,
    context: jetstream::Context,
    stream: Stream,
    objects: object_store::ObjectStore,
    /// How long the other side may be silent while the broker is there.
    pub(super) patience: Cell<Duration>,
    last_away: Cell<Instant>,
}

/// A piece of an agent's notes. Each agent numbers its own from 0.
pub(super) struct Piece {
    pub(super) agent: Id,
    pub(super) number: u64,
    pub(super) bytes: Bytes,
}

impl Broker {
    pub(super) async fn connect(address: Address, patience: Duration) -> Result<Self, Problem> {
        let url = &address.url;
        let options = address.with_credentials()?.ping_interval(Duration::from_secs(2));
        let connecting = options.reconnect_delay_callback(|tries| BETWEEN_TRIES * u32::from(tries > 1)).connect(url);
        let client =
            connecting.await.map_err(|error| format!("could not connect to {url}: {}", with_causes(&error)))?;
        check_it_is_closed(&address).await?;
        if client.max_payload() < 2 * CHUNK {
            return Err(format!("{url} needs a `max_payload` of {} KiB or more", (2 * CHUNK) >> 10).into());
        }
        let context = jetstream::new(client.clone());
        let (stream, objects) = open_stores(&context).await.map_err(|error| {
            Problem::new(format!("could not use JetStream on {url}: {}", with_causes(&*error)))
                .help("start nats-server with `--jetstream`, and let this user make the streams `gatf` and `OBJ_gatf`")
        })?;
        let (patience, last_away) = (Cell::new(patience), Cell::new(Instant::now()));
        Ok(Self { address, client, context, stream, objects, patience, last_away })
    }

    /// It may have been restarted with other settings.
    pub(super) async fn check_again(&self) -> Result<(), Problem> {
        check_it_is_closed(&self.address).await
    }

    fn is_there(&self) -> bool {
        let is_there = self.client.connection_state() == State::Connected;
        if !is_there {
            self.last_away.set(Instant::now());
        }
        is_there
    }

    /// Whether it is time to give up what was last heard of then. While the broker is away, nobody can be heard.
    pub(super) fn is_overdue(&self, heard: Instant) -> bool {
        let patience = self.patience.get();
        (self.is_there() && heard.max(self.last_away.get()).elapsed() > patience) || heard.elapsed() > patience + OUTAGE
    }

    async fn retry<T>(&self, what: &str, attempt: impl AsyncFn() -> Tried<T>) -> Result<T, String> {
        let since = Instant::now();
        loop {
            let tried = match self.is_there() {
                true => unless(until(|| !self.is_there()), timeout(TRANSFER, attempt())).await,
                false => Err(()),
            };
            let cause = match tried {
                Ok(Ok(Ok(done))) => return Ok(done),
                Ok(Ok(Err(error))) => with_causes(&*error),
                Ok(Err(_)) => format!("it took more than {TRANSFER:?}"),
                Err(()) => "the broker is away".into(),
            };
            if self.is_overdue(since) {
                return Err(format!("could not {what} at {}: {cause}", self.address.url));
            }
            sleep(BETWEEN_TRIES).await;
        }
    }

    /// Nothing is kept for later, when it would be out of date.
    pub(super) async fn announce(&self, subject: String, message: &impl serde::Serialize) {
        if self.is_there() {
            let _ = self.client.publish(subject, json(message).into()).await;
        }
    }

    pub(super) async fn listen(&self, subject: String) -> Result<Subscriber, String> {
        self.client.subscribe(subject).await.map_err(|error| format!("could not listen to the broker: {error}"))
    }

    /// Returns once the broker has stored it.
    pub(super) async fn send(&self, run: Id, piece: Piece) -> Result<(), String> {
        let id = format!("{}.{}.{}", run.0, piece.agent.0, piece.number);
        let send = async || {
            let message = PublishMessage::build().message_id(&id).payload(piece.bytes.clone());
            self.context.send_publish(run.notes(), message).await?.await?;
            Ok(())
        };
        self.retry("send the figures", send).await
    }

    /// The place in the stream of its last message.
    pub(super) async fn end(&self) -> Result<u64, String> {
        self.retry("read the stream", async || Ok(self.stream.get_info().await?.state.last_sequence)).await
    }

    /// The run's pieces after `place`, which it moves on. Unlike a consumer, this has nothing to lose in a restart.
    pub(super) async fn receive(&self, run: Id, place: &mut u64) -> Result<Vec<Piece>, String> {
        let end = self.end().await?;
        let read = async |place| match self.stream.direct_get(place).await {
            // Another run has removed its own.
            Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        };
        let read_all = async || {
            let reads = futures_util::stream::iter(*place + 1..=end).map(&read).buffered(READS_AT_ONCE);
            Ok(reads.try_collect::<Vec<_>>().await?)
        };
        let messages = self.retry("read the figures", read_all).await?;
        *place = end;
        let pieces = messages.into_iter().flatten().filter_map(|message| {
            let id = message.headers.get(async_nats::header::NATS_MESSAGE_ID)?.as_str();
            let (agent, number) = id.strip_prefix(&format!("{}.", run.0))?.split_once('.')?;
            Some(Piece { agent: Id(agent.parse().ok()?), number: number.parse().ok()?, bytes: message.payload })
        });
        Ok(pieces.collect())
    }

    pub(super) async fn put(&self, what: &str, name: &str, bytes: &[u8]) -> Result<(), String> {
        self.retry(&format!("store {what}"), async || Ok(self.objects.put(name, &mut &*bytes).await.map(drop)?)).await
    }

    pub(super) async fn get(&self, what: &str, name: &str, most: u64) -> Result<Vec<u8>, String> {
        let get = async || {
            let (object, mut bytes) = (self.objects.get(name).await?, Vec::new());
            // The reader compares the SHA-256 when it comes to the end, but only if there is one.
            let size = object.info.digest.as_ref().map(|_| object.info.size).ok_or("it has no checksum")?;
            if size as u64 > most {
                return Err(format!("it has more than {} MiB", most >> 20).into());
            }
            object.take(size as u64 + 1).read_to_end(&mut bytes).await?;
            if bytes.len() == size { Ok(bytes) } else { Err("it is not of the size that it states".into()) }
        };
        self.retry(&format!("fetch {what}"), get).await
    }

    /// What this fails to remove expires.
    pub(super) async fn forget(&self, run: Id, objects: impl Iterator<Item = String>) {
        let remove = async {
            let _ = self.stream.purge().filter(run.notes()).await;
            futures_util::future::join_all(objects.map(|name| self.objects.delete(name))).await;
        };
        let _ = unless(until(|| !self.is_there()), timeout(self.patience.get(), remove)).await;
    }
}

/// By trying, since a broker with a `no_auth_user` takes credentials but does not need them.
async fn check_it_is_closed(address: &Address) -> Result<(), Problem> {
    let url = &address.url;
    match address.as_a_stranger()?.connect(url).await {
        Err(error) if error.kind() == ConnectErrorKind::AuthorizationViolation => Ok(()),
        Err(error) => Err(format!("could not check that {url} needs credentials: {}", with_causes(&error)).into()),
        Ok(_) => Err(Problem::new(format!("{url} lets anyone in, and so anyone could run programs on its agents"))
            .help("give the broker an `authorization`, and no `no_auth_user`")),
    }
}

/// Those that exist are taken as they are, so that an operator can give them replicas or limits.
async fn open_stores(context: &jetstream::Context) -> Tried<(Stream, object_store::ObjectStore)> {
    let (subjects, storage) = (vec![format!("{NOTES}.*")], StorageType::File);
    let (name, max_age, allow_direct) = (STORE.into(), KEPT, true);
    let notes = jetstream::stream::Config { name, subjects, storage, max_age, allow_direct, ..Default::default() };
    let stream = context.get_or_create_stream(notes).await?;
    let bucket = object_store::Config { bucket: STORE.into(), storage, max_age, ..Default::default() };
    match context.get_object_store(STORE).await {
        Ok(objects) => Ok((stream, objects)),
        Err(_) => Ok((stream, context.create_object_store(bucket).await?)),
    }
}
