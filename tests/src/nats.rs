//! A `nats-server` of a test's own, on loopback.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::eventually;

pub struct Nats {
    /// With the port.
    pub host: String,
    /// What it serves TLS with if its settings name `cert.pem` and `key.pem`.
    pub certificate: String,
    folder: TempDir,
    child: Option<Child>,
}

impl Nats {
    pub const TOKEN: &str = "open-sesame";

    /// With JetStream, for those who have the token.
    pub fn start() -> Self {
        Self::with(&format!("jetstream {{ store_dir: store }}\nauthorization {{ token: {} }}", Self::TOKEN))
    }

    pub fn with(settings: &str) -> Self {
        let (folder, made) =
            (TempDir::new().unwrap(), rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
        let (certificate, key) = (made.cert.pem(), made.signing_key.serialize_pem());
        for (name, text) in [("nats.conf", settings), ("cert.pem", &certificate), ("key.pem", &key)] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut nats = Self { host: "127.0.0.1:-1".into(), certificate, folder, child: None };
        nats.resume();
        nats
    }

    pub fn url(&self) -> String {
        format!("nats://{}@{}", Self::TOKEN, self.host)
    }

    pub fn kill(&mut self) {
        let _ = self.child.take().map(|mut child| (child.kill(), child.wait()));
    }

    /// On the same port, with the same files.
    pub fn resume(&mut self) {
        let (log, (address, port)) = (self.folder.path().join("log"), self.host.split_once(':').unwrap());
        let mut command = Command::new("nats-server");
        command.args(["-c", "nats.conf", "-a", address, "-p", port]).current_dir(&self.folder);
        let child = command.stderr(File::create(&log).unwrap()).spawn().expect("scripts/test installs nats-server");
        let child = self.child.insert(child);
        eventually("nats-server listens", || {
            let text = fs::read_to_string(&log).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "{text}");
            let host = text.split_once("client connections on ").and_then(|(_, rest)| rest.split_once('\n'));
            host.map(|(host, _)| self.host = host.to_owned()).is_some()
        });
    }

    /// What a stream holds.
    pub fn state(&self, stream: &str) -> Value {
        let (mut connection, token) = (TcpStream::connect(&self.host).unwrap(), Self::TOKEN);
        let login = format!("CONNECT {{\"auth_token\":\"{token}\"}}");
        write!(connection, "{login}\r\nSUB reply 1\r\nPUB $JS.API.STREAM.INFO.{stream} reply 0\r\n\r\n").unwrap();
        let reply = BufReader::new(connection).lines().map(Result::unwrap).find(|line| line.starts_with('{'));
        serde_json::from_str::<Value>(&reply.unwrap()).unwrap()["state"].take()
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.kill();
    }
}
