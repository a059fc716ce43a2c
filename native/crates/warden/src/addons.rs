//! The addons that a process has as it ends. This is seen from outside, so it holds whatever its environment was.

use std::{collections::BTreeSet, ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use crate::{maps, protocol::Event};

/// For a process that is stopped at its exit. None if it has no addon.
pub fn at_exit(pid: i32) -> Option<Event> {
    let files = mapped(pid);
    if files.is_empty() {
        return None;
    }
    let name = |path: &Path| Some(path.file_name()?.to_string_lossy().into_owned());
    let program = fs::read_link(format!("/proc/{pid}/exe")).ok().and_then(|path| name(&path)).unwrap_or_default();
    // Any other argument may be a secret.
    let arguments = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let folder = format!("/proc/{pid}/cwd");
    let script = arguments
        .split(|&byte| byte == 0)
        .skip(1)
        .map(|argument| Path::new(&folder).join(OsStr::from_bytes(argument)))
        .find(|path| path.is_file())
        .and_then(|path| name(&path));
    Some(Event::Addons { pid, program, script, files })
}

pub fn mapped(tid: i32) -> Vec<String> {
    let paths = maps::read(tid).unwrap_or_default().into_iter().map(|mapping| mapping.path);
    let files: BTreeSet<String> = paths
        .map(|path| path.strip_suffix(" (deleted)").unwrap_or(&path).to_owned())
        .filter(|path| path.ends_with(".node"))
        .collect();
    files.into_iter().collect()
}
