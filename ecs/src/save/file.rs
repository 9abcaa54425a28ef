//! Saves on disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::error::{Error, ErrorKind};

fn failure(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::other(cause)
        .of_kind(ErrorKind::Io)
        .while_doing(format_args!("cannot {verb} `{}`", path.display()))
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| failure("read", path, cause))
}

/// The file that `path` leads to, whether or not that exists yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            // A relative link starts from its own folder, and `join` keeps an absolute one whole.
            Ok(next) => path = path.parent().unwrap_or(Path::new("")).join(next),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Removes what crashes have left. A newer draft may belong to a program that is still writing it.
fn remove_old_drafts(folder: &Path) {
    const OLD: Duration = Duration::from_secs(10 * 60);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let number = || name.to_str()?.strip_prefix(".save-")?.strip_suffix(".tmp");
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if number().is_some_and(|number| number.parse::<u64>().is_ok())
            && age().is_some_and(|age| age > OLD)
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// Writes a file beside the target, and renames it once it is on the disk.
pub(super) fn replace(path: &Path, content: &[u8]) -> Result<(), Error> {
    let target = follow_links(path).map_err(|cause| failure("write", path, cause))?;
    let folder = target
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    remove_old_drafts(folder);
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
