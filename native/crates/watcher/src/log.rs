//! What the watcher tells the runner: lines of JSON, appended to one file by all the processes of a trial.
//!
//! A line is in the file when `write` returns, so it survives a crash. No descriptor stays open in between.

use std::fs::File;
use std::io::{Write, stderr};
use std::{env, path::PathBuf, process, sync::OnceLock};

use crate::protocol::{Event, Line};

static FILE: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Reads the file's name now, since the program may change its environment later.
pub(crate) fn open() {
    FILE.get_or_init(|| env::var_os("ISOMATRIX_NAPI_LOG").map(PathBuf::from));
}

/// False in a standalone reproduction, which no runner reads.
pub fn has_file() -> bool {
    FILE.get().is_some_and(Option::is_some)
}

/// Without a file it goes to stderr.
pub fn write(event: Event) {
    let is_news = !matches!(event, Event::Installed);
    let Ok(line) = serde_json::to_string(&Line { pid: process::id(), tid: thread_id(), event }) else { return };
    let line = line + "\n";
    // The watched program must not fail because its trial's folder has gone.
    let _ = match FILE.get().and_then(Option::as_ref) {
        Some(path) => {
            File::options().append(true).create(true).open(path).and_then(|mut f| f.write_all(line.as_bytes()))
        }
        None if is_news => stderr().write_all(line.as_bytes()),
        None => Ok(()),
    };
}

/// Says that something could not be checked.
pub fn notice(message: &str) {
    write(Event::Notice { message: message.into() });
}

/// The system's number for this thread.
pub fn thread_id() -> i32 {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}
