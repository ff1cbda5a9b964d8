//! The process that plays an agent's share of one run, as the agent sees it.
//!
//! It adds its notes to a file, which never blocks it and which no hook prints to. A line on its standard input starts
//! the load, and a second stops it. So does the end of that input, which comes even if the agent is killed.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use tempfile::TempDir;

use super::archive::{self, MOST_ARTIFACTS, MOST_OF_A_SUITE, Packer};
use super::crew::whole_lines;
use super::order::Order;
use super::protocol::json;
use crate::load::Share;

/// Its first argument. Its folder follows.
pub(crate) const FLAG: &str = "--for-gatf-agent";
/// In its folder.
pub(crate) const SUITE: &str = "suite";
pub(crate) const TASK: &str = "task.json";
pub(crate) const NOTES: &str = "notes";
/// In the suite, whatever its config says.
pub(crate) const REPORTS: &str = ".gatf-reports";
pub(crate) const GO: &str = "go";

/// As failures show it.
pub(super) fn attachments() -> PathBuf {
    Path::new(REPORTS).join(crate::report::ATTACHMENTS)
}

pub(super) struct Part {
    child: Child,
    notes: File,
    unread: Vec<u8>,
    folder: TempDir,
}

impl Part {
    /// `secret` names the variable that has the broker's URL.
    pub(super) fn start(suite: &[u8], task: &(Order, Share), secret: Option<&str>) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("gatf-agent-").tempdir()?;
        let path = |name| folder.path().join(name);
        archive::unpack(suite, &path(SUITE), MOST_OF_A_SUITE)?;
        fs::write(path(TASK), json(task))?;
        let notes = File::create(path(NOTES)).and_then(|_| File::open(path(NOTES)))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(FLAG).arg(folder.path()).current_dir(path(SUITE)).stdin(Stdio::piped());
        for name in crate::config::Arguments::variables().chain(secret) {
            command.env_remove(name);
        }
        let child = crate::process::in_own_group(&mut command).spawn()?;
        Ok(Self { child, notes, unread: Vec::new(), folder })
    }

    /// One that has ended cannot be told, and [`Self::status`] shows that.
    pub(super) fn tell(&mut self, word: &str) {
        let _ = self.child.stdin.as_mut().map(|input| writeln!(input, "{word}"));
    }

    pub(super) fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    pub(super) fn new_notes(&mut self) -> io::Result<Vec<u8>> {
        self.notes.read_to_end(&mut self.unread)?;
        Ok(whole_lines(&mut self.unread))
    }

    /// Its screenshots and downloads if it has any, and the number of those that there is no room for.
    pub(super) fn artifacts(&self) -> Result<Option<(Vec<u8>, usize)>, String> {
        let folder = self.folder.path().join(SUITE).join(attachments());
        if !folder.exists() {
            return Ok(None);
        }
        let (mut packer, mut left_out) = (Packer::new(MOST_ARTIFACTS), 0);
        for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
            let entry = entry.map_err(|error| format!("could not pack the artifacts: {error}"))?;
            let name = entry.path().strip_prefix(&folder).unwrap_or(entry.path());
            left_out += usize::from(entry.file_type().is_file() && !packer.add(entry.path(), name)?);
        }
        Ok(Some((packer.finish()?, left_out)))
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
