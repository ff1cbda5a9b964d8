//! How many requests `gatf mock` answers for each second of its own CPU time, which does not depend on the client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, ensure};

use crate::Bench;

/// As many as gatf has workers.
const CONNECTIONS: usize = 6;
/// Scenarios that each request is tried against before its own.
const OTHER_ROUTES: usize = 10;
/// The unit of times in /proc, on every Linux.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Benchmark {
    pub name: &'static str,
    pub count: usize,
    pub about: &'static str,
    steps: &'static str,
    /// The body for the request of a number.
    expected: fn(usize) -> String,
}

pub const BENCHMARKS: &[Benchmark] = &[
    Benchmark {
        name: "mock",
        count: 200_000,
        about: "requests to a mock with a fixed answer",
        steps: "* def response = { name: 'lamp', watts: 40 }",
        expected: |_| r#"{"name":"lamp","watts":40}"#.into(),
    },
    Benchmark {
        name: "mock-state",
        count: 100_000,
        about: "requests to a mock that counts them in JavaScript",
        steps: "* def seen = seen + 1\n* def response = { id: '#(pathParams.id)', name: 'lamp' }",
        expected: |number| format!(r#"{{"id":"{number}","name":"lamp"}}"#),
    },
];

struct Mock(Child);

impl Drop for Mock {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

impl Mock {
    fn fact(&self, file: &str) -> anyhow::Result<String> {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).context("this benchmark needs Linux's /proc")
    }

    /// In user space and in the kernel.
    fn seconds(&self) -> anyhow::Result<f64> {
        let stat = self.fact("stat")?;
        let times = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        Ok(times.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
    }

    fn megabytes(&self) -> anyhow::Result<u64> {
        let status = self.fact("status")?;
        let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(peak.context("no peak of memory")?.parse::<u64>()? / 1024)
    }
}

fn ask(address: &str, numbers: impl Iterator<Item = usize>, expected: fn(usize) -> String) -> anyhow::Result<()> {
    let mut stream = BufReader::new(TcpStream::connect(address)?);
    for number in numbers {
        stream.get_mut().write_all(format!("GET /lamps/{number} HTTP/1.1\r\nHost: {address}\r\n\r\n").as_bytes())?;
        let (mut head, expected) = (String::new(), expected(number));
        while stream.read_line(&mut head)? > "\r\n".len() {}
        let is_as_long = head.contains(&format!("Content-Length: {}\r\n", expected.len()));
        ensure!(head.starts_with("HTTP/1.1 200") && is_as_long, "the mock has answered {head}");
        let mut body = vec![0; expected.len()];
        stream.read_exact(&mut body)?;
        ensure!(body == expected.as_bytes(), "the mock has answered {}", String::from_utf8_lossy(&body));
    }
    Ok(())
}

impl Bench {
    pub fn run_mock(&self, benchmark: &Benchmark) -> anyhow::Result<()> {
        let Benchmark { name, about, steps, expected, .. } = *benchmark;
        let (count, path) = (self.options.scaled(benchmark.count), self.scratch.join(format!("{name}.feature")));
        let route = |path: &str| format!("Scenario: pathMatches('/{path}/{{id}}') && methodIs('get')\n{steps}\n");
        let others = String::from_iter((0..OTHER_ROUTES).map(|number| route(&format!("other{number}"))));
        std::fs::write(&path, format!("Feature:\nBackground:\n* def seen = 0\n{others}{}", route("lamps")))?;

        let mut mock = Mock(Command::new(&self.gatf[0]).arg("mock").arg(path).stdout(Stdio::piped()).spawn()?);
        let mut line = String::new();
        BufReader::new(mock.0.stdout.take().context("no output")?).read_line(&mut line)?;
        let address = line.trim().rsplit_once("://").context("the mock has not started")?.1;
        std::thread::scope(|scope| {
            let client = |first| scope.spawn(move || ask(address, (first..count).step_by(CONNECTIONS), expected));
            let clients = Vec::from_iter((0..CONNECTIONS).map(client));
            clients.into_iter().try_for_each(|client| client.join().ok().context("a client has panicked")?)
        })?;
        let (rate, megabytes) = (count as f64 / mock.seconds()?, mock.megabytes()?);
        println!("| {name} | {count} {about} | {rate:.0} for each second of CPU, {megabytes} MB | | |");
        Ok(())
    }
}
