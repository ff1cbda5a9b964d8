//! Folders as gzipped tar, which hold only plain files and folders, and only so many.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// Unpacked, with [`PER_ENTRY`] for each file and folder.
pub(super) const MOST_OF_A_SUITE: u64 = 256 << 20;
pub(super) const MOST_ARTIFACTS: u64 = 32 << 20;
/// More than tar adds, so that what fits when it is packed also fits when it is read.
const PER_ENTRY: u64 = 4 << 10;

pub(super) struct Packer {
    tar: tar::Builder<GzEncoder<Vec<u8>>>,
    room: u64,
}

impl Packer {
    pub(super) fn new(most: u64) -> Self {
        Self { tar: tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast())), room: most - PER_ENTRY }
    }

    /// Whether there was room for it. A folder goes in without what it holds, and a link as what it leads to.
    pub(super) fn add(&mut self, path: &Path, name: &Path) -> Result<bool, String> {
        let mut add = || {
            let facts = fs::metadata(path)?;
            if !facts.is_file() && !facts.is_dir() {
                return Err(io::Error::other("it is neither a file nor a folder"));
            }
            let size = if facts.is_file() { facts.len() } else { 0 };
            let Some(room) = self.room.checked_sub(size + PER_ENTRY) else { return Ok(false) };
            self.room = room;
            self.tar.sparse(false);
            self.tar.append_path_with_name(path, name).map(|()| true)
        };
        add().map_err(|error| format!("could not pack {}: {error}", path.display()))
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, String> {
        self.tar.into_inner().and_then(GzEncoder::finish).map_err(|error| format!("could not pack files: {error}"))
    }
}

/// `folder` must be new. No link is ever made in it, so no path can lead out of it.
pub(super) fn unpack(packed: &[u8], folder: &Path, most: u64) -> io::Result<()> {
    let (mut tar, mut room) = (tar::Archive::new(GzDecoder::new(packed).take(most)), most);
    fs::create_dir(folder)?;
    for entry in tar.entries()? {
        let mut entry = entry?;
        let (name, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        let refused = |why: &str| io::Error::other(format!("{name:?} {why}"));
        let left = room.checked_sub(entry.size().saturating_add(PER_ENTRY));
        room = left.ok_or_else(|| refused(&format!("takes it past {} MiB", most >> 20)))?;
        if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refused("is outside its folder"));
        } else if kind.is_dir() {
            fs::create_dir_all(folder.join(&name))?;
        } else if kind.is_file() {
            fs::create_dir_all(folder.join(name.parent().unwrap_or(&name)))?;
            let mut options = File::options();
            // A hook may be a script of the suite.
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o666 | (entry.header().mode()? & 0o111));
            let mut file = options.write(true).create_new(true).open(folder.join(&name))?;
            if io::copy(&mut entry, &mut file)? != entry.size() {
                return Err(refused("is cut short"));
            }
        } else {
            return Err(refused("is neither a file nor a folder"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tar::EntryType;

    use super::*;

    /// Unpacks one entry into `in` of a scratch folder, and gives the error.
    fn check(name: &str, kind: EntryType, size: u64) -> String {
        let (scratch, mut header) = (tempfile::tempdir().unwrap(), tar::Header::new_gnu());
        let name = name.replace("SCRATCH", scratch.path().to_str().unwrap());
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        let mut packer = Packer::new(1 << 20);
        packer.tar.append(&header, io::repeat(0).take(size)).unwrap();
        let unpacked = unpack(&packer.finish().unwrap(), &scratch.path().join("in"), 1 << 20);
        assert_eq!(fs::read_dir(&scratch).unwrap().count(), 1);
        unpacked.err().map(|error| error.to_string()).unwrap_or_default()
    }

    #[test]
    fn only_plain_files_that_fit_and_stay_inside_are_unpacked() {
        assert_eq!(check("a/b", EntryType::Regular, 9), "");
        for name in ["../out", "a/../../out", "SCRATCH/out"] {
            assert!(check(name, EntryType::Regular, 9).contains("outside its folder"));
        }
        for kind in [EntryType::Symlink, EntryType::Link, EntryType::Fifo] {
            assert!(check("a", kind, 0).contains("neither a file nor a folder"));
        }
        assert!(check("a", EntryType::Regular, 2 << 20).contains("past 1 MiB"));
    }
}
