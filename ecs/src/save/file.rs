//! Saves on disk.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind};

fn failure(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::other(cause)
        .of_kind(ErrorKind::Io)
        .while_doing(format_args!("cannot {verb} `{}`", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| failure("read", path, cause))
}

/// Replaces a file in one step, so that a crash leaves either the old content or the new.
pub(super) fn replace(path: &Path, content: &[u8]) -> Result<(), Error> {
    write_and_rename(path, content).map_err(|cause| failure("write", path, cause))
}

fn write_and_rename(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = follow_links(path)?;
    let permissions = permissions_to_keep(&target)?;
    let folder = match target.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    // By itself, `tempfile` would make a file that only its owner can read.
    let mut draft = tempfile::Builder::new()
        .prefix(".save-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;

    // Syncing the folder makes the rename itself last. Not every system can open a folder.
    if let Ok(folder) = File::open(folder) {
        _ = folder.sync_all();
    }
    Ok(())
}

/// The file that `path` leads to, whether or not that exists yet. A rename would replace the link itself.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(next) = fs::read_link(&path) else {
            return Ok(path);
        };
        // A relative link starts from its own folder, and `join` keeps an absolute one whole.
        path = path.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// The permissions of the file that is about to be replaced, if there is one.
///
/// A rename needs only the right to change the folder, so it would also replace a read-only file or a device.
fn permissions_to_keep(target: &Path) -> io::Result<Option<Permissions>> {
    let metadata = match fs::metadata(target) {
        Ok(metadata) => metadata,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(cause),
    };
    if !metadata.is_file() {
        let cause = "it is not a plain file; choose another path";
        return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
    }
    if metadata.permissions().readonly() {
        let cause = "it is read-only; make it writable, or choose another path";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
    }
    Ok(Some(metadata.permissions()))
}
