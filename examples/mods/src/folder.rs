//! Notices which `.rhai` files of a folder are new or have changed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

/// The text of a file, or why it cannot be read.
type Contents = Result<String, String>;

/// A folder of mods.
pub struct Folder {
    path: PathBuf,
    /// Contents are compared, because two quick edits can have the same time stamp.
    seen: BTreeMap<PathBuf, Contents>,
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            seen: BTreeMap::new(),
        }
    }

    /// The files that differ from the last call, sorted by name.
    pub fn changes(&mut self) -> io::Result<BTreeMap<PathBuf, Contents>> {
        let mut changes = BTreeMap::new();
        for entry in fs::read_dir(&self.path)? {
            let file = entry?.path();
            if file.extension() != Some("rhai".as_ref()) {
                continue;
            }
            let contents = fs::read_to_string(&file).map_err(|error| error.to_string());
            if self.seen.get(&file) != Some(&contents) {
                self.seen.insert(file.clone(), contents.clone());
                changes.insert(file, contents);
            }
        }
        Ok(changes)
    }
}
