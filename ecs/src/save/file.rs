//! Saves on disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, ErrorKind};

fn failure(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::other(cause)
        .of_kind(ErrorKind::Io)
        .while_doing(format_args!("cannot {verb} `{}`", path.display()))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| failure("read", path, cause))
}

/// Writes a file beside the target, and renames it once it is on the disk.
pub(super) fn replace(path: &Path, content: &[u8]) -> Result<(), Error> {
    // A link stays a link.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let (draft, mut file) = loop {
        let draft = folder.join(format!(".save-{}.tmp", NEXT.fetch_add(1, Relaxed)));
        match File::create_new(&draft) {
            Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                break (
                    draft,
                    created.map_err(|cause| failure("write", path, cause))?,
                );
            }
        }
    };
    let finish = || {
        if let Ok(earlier) = fs::metadata(&target) {
            file.set_permissions(earlier.permissions())?;
        }
        file.write_all(content)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, &target)
    };
    if let Err(cause) = finish() {
        _ = fs::remove_file(&draft);
        return Err(failure("write", path, cause));
    }
    // This makes the rename itself last, where folders can be opened.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
