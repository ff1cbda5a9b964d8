//! Times gatf beside Hurl and Playwright on generated work, and prints the rows of a Markdown table.

mod browser;
mod mock;
mod package;
mod race;
mod server;
mod shop;
mod suite;
mod work;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use lexopt::prelude::*;

use package::Package;
use race::{Figure, Job, race};
use server::Server;
use suite::{Case, Format};
use work::{BENCHMARKS, Benchmark, Dice, LISTED};

const USAGE: &str = "Usage: scripts/bench [NAME…] [OPTIONS] [-- OPTIONS OF GATF]

  --via RUNNER   `program`, or `cargo` or `nextest` for an unoptimised test target
  --scale X      Multiply each size by this
  --seed N       Generate other data
  --alone        Leave the peers out

Without a name, all but `build` run:

  build        the cold build and the rebuild of a test target";

/// Of a load run.
const PASSES: usize = 100;

/// The certificates that both tools trust.
const ROOTS: &str = "roots.pem";

/// The name, the size and the description of each benchmark.
fn known() -> impl Iterator<Item = (&'static str, usize, &'static str)> {
    let of_browser = browser::BENCHMARKS.iter().map(|known| (known.name, known.count, known.about));
    let of_mocks = mock::BENCHMARKS.iter().map(|known| (known.name, known.count, known.about));
    BENCHMARKS.iter().map(|known| (known.name, known.count, known.about)).chain(of_mocks).chain(of_browser)
}

struct Options {
    names: Vec<String>,
    via: String,
    scale: f64,
    seed: u64,
    alone: bool,
    for_gatf: Vec<String>,
}

impl Options {
    fn read() -> anyhow::Result<Self> {
        let mut options = Self {
            names: Vec::new(),
            via: "program".into(),
            scale: 1.0,
            seed: 1,
            alone: false,
            for_gatf: std::env::args().skip_while(|arg| arg != "--").skip(1).collect(),
        };
        let mut parser = lexopt::Parser::from_iter(std::env::args().take_while(|arg| arg != "--"));
        while let Some(arg) = parser.next()? {
            match arg {
                Long("via") => options.via = parser.value()?.string()?,
                Long("scale") => options.scale = parser.value()?.parse()?,
                Long("seed") => options.seed = parser.value()?.parse()?,
                Long("alone") => options.alone = true,
                Value(name) if name == "build" || known().any(|(known, ..)| name == known) => {
                    options.names.push(name.string()?);
                }
                _ => {
                    let line = |(name, count, about)| format!("\n  {name:<12} {count} {about}");
                    bail!("{}\n\n{USAGE}{}", arg.unexpected(), known().map(line).collect::<String>());
                }
            }
        }
        Ok(options)
    }

    fn scaled(&self, count: usize) -> usize {
        if count == 1 { 1 } else { ((count as f64 * self.scale) as usize).max(1) }
    }

    /// The command that runs a suite.
    fn gatf(&self, scratch: &Path) -> anyhow::Result<Vec<String>> {
        if self.via == "program" {
            return Ok(vec![std::env::current_exe()?.with_file_name("gatf").display().to_string()]);
        }
        let package = Package::with_gatf(scratch)?;
        let (program, manifest) = (package.build()?, package.folder.join("Cargo.toml").display().to_string());
        Ok(match &*self.via {
            "cargo" => vec![program],
            "nextest" => {
                ["cargo", "nextest", "run", "--no-fail-fast", "--manifest-path", &manifest].map(From::from).into()
            }
            other => bail!("`{other}` is not a runner: `program`, `cargo` or `nextest`"),
        })
    }
}

struct Bench {
    options: Options,
    scratch: PathBuf,
    gatf: Vec<String>,
    server: Server,
}

impl Bench {
    fn run(&self, benchmark: &Benchmark) -> anyhow::Result<()> {
        let Self { options, scratch, .. } = self;
        let (count, mut dice) = (options.scaled(benchmark.count), Dice::new(options.seed, options.scaled(LISTED)));
        let mut cases: Vec<_> = (0..count).map(|number| (benchmark.case)(&mut dice, number)).collect();
        if benchmark.fails {
            cases.iter_mut().for_each(spoil);
        }
        let mut jobs = vec![self.job(benchmark, benchmark.format, self.words(benchmark.command), &cases)?];
        if !options.alone && benchmark.command == "test" {
            let roots = scratch.join(ROOTS).display().to_string();
            let words = ["hurl", "--test", "--continue-on-error", "--cacert", &roots, "."].map(From::from);
            jobs.push(self.job(benchmark, Format::Hurl, words.into(), &cases)?);
        }
        print_row(benchmark.name, count, benchmark.about, "Hurl", &race(&jobs, &self.server)?);
        Ok(())
    }

    /// gatf's command line.
    fn words(&self, command: &str) -> Vec<String> {
        let load = (command == "load").then(|| ["--users=32".to_owned(), format!("--iterations={PASSES}")]);
        let command = (self.options.via == "program").then(|| command.to_owned());
        self.gatf
            .iter()
            .cloned()
            .chain(command)
            .chain(load.into_iter().flatten())
            .chain(self.options.for_gatf.clone())
            .collect()
    }

    /// Its exit code when a test fails.
    fn failure(&self) -> i32 {
        match &*self.options.via {
            "cargo" => 101,
            "nextest" => 100,
            _ => 1,
        }
    }

    /// Writes the suite, once a copy of its start has failed for one wrong check.
    fn job(&self, benchmark: &Benchmark, format: Format, words: Vec<String>, cases: &[Case]) -> anyhow::Result<Job> {
        let folder =
            self.scratch.join(format!("{}-{}", benchmark.name, if format == Format::Hurl { "hurl" } else { "gatf" }));
        let variables = vec![("GATF_ROOT", folder.clone()), ("SSL_CERT_FILE", self.scratch.join(ROOTS))];
        let each = match benchmark.command {
            "test" => 1,
            "load" => PASSES,
            _ => 0,
        };
        let requests = each * cases.len();
        let failure = if format == Format::Hurl { 4 } else { self.failure() };
        let (code, shown) = (if benchmark.fails { failure } else { 0 }, (requests == 0).then_some(cases.len()));
        let job = Job { words, folder, variables, code, shown, requests };
        let base = if benchmark.https { &self.server.https } else { &self.server.http };
        if requests > 0 {
            let mut sample = cases[..cases.len().min(20)].to_vec();
            sample.last_mut().into_iter().for_each(spoil);
            suite::write(&job.folder, format, base, &sample, benchmark.per_file)?;
            Job { code: failure, requests: each * sample.len(), ..job.clone() }.run(&self.server)?;
        }
        suite::write(&job.folder, format, base, cases, benchmark.per_file)?;
        Ok(job)
    }
}

fn print_row(name: &str, count: usize, about: &str, peer_name: &str, figures: &[Figure]) {
    let peer = figures.get(1).map_or("| |".to_owned(), |peer| {
        format!("{peer_name}: {peer} | {:.2} |", peer.time.as_secs_f64() / figures[0].time.as_secs_f64())
    });
    println!("| {name} | {count} {about} | {} | {peer}", figures[0]);
}

fn spoil(case: &mut Case) {
    case.checks.last_mut().into_iter().for_each(|check| check.expected = "wrong".into());
}

/// A real run over HTTPS pays for reading the system's roots.
fn with_system_roots(certificate: &str) -> anyhow::Result<String> {
    let bundle = openssl_probe::probe().cert_file.context("the system has no bundle of root certificates")?;
    Ok(format!("{}\n{certificate}", std::fs::read_to_string(bundle)?))
}

fn main() -> anyhow::Result<()> {
    let options = Options::read()?;
    ensure!(options.scale > 0.0, "the scale must be above 0");
    // Outside any package, where `gatf test` would go through cargo.
    let scratch = PathBuf::from(std::env::var_os("GATF_BENCH_DIR").context("run this through scripts/bench")?);
    let server = Server::start(options.seed, options.scaled(LISTED))?;
    std::fs::create_dir_all(&scratch)?;
    std::fs::write(scratch.join(ROOTS), with_system_roots(&server.certificate)?)?;
    let bench = Bench { gatf: options.gatf(&scratch)?, options, scratch, server };

    println!("| Name | Work | gatf | Peer | Times as fast |\n|---|---|---|---|---|");
    let Options { names, via, .. } = &bench.options;
    let is_named = |name: &str| names.iter().any(|named| named == name);
    for benchmark in BENCHMARKS.iter().filter(|benchmark| names.is_empty() || is_named(benchmark.name)) {
        // A test target has no commands.
        if via == "program" || benchmark.command == "test" {
            bench.run(benchmark)?;
        }
    }
    for benchmark in mock::BENCHMARKS.iter().filter(|benchmark| names.is_empty() || is_named(benchmark.name)) {
        if via == "program" {
            bench.run_mock(benchmark)?;
        }
    }
    for benchmark in browser::BENCHMARKS.iter().filter(|benchmark| names.is_empty() || is_named(benchmark.name)) {
        bench.run_scripts(benchmark)?;
    }
    if is_named("build") { package::time_builds(&bench.scratch) } else { Ok(()) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn the_roots_are_the_systems_and_ours() {
        let roots = super::with_system_roots("ours").unwrap();
        assert!(roots.contains("BEGIN CERTIFICATE") && roots.ends_with("\nours"));
    }
}
