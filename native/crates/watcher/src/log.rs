//! What the watcher tells the runner: lines of JSON, appended to one file by all the processes of a trial.
//!
//! A line is in the file when `write` returns, so it survives a crash. No descriptor stays open in between.

use std::fs::File;
use std::io::{Write, stderr};
use std::{env, path::PathBuf, process, sync::OnceLock};

static FILE: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Reads the file's name now, since the program may change its environment later.
pub(crate) fn open() {
    FILE.get_or_init(|| env::var_os("ISOMATRIX_NAPI_LOG").map(PathBuf::from));
}

/// False in a standalone reproduction, which no runner reads.
pub fn has_file() -> bool {
    FILE.get().is_some_and(Option::is_some)
}

/// Writes `{ type, pid, tid, ...fields }`. Each field's value is JSON already. Without a file it goes to stderr.
pub fn write(kind: &str, fields: &[(&str, String)]) {
    let common = [("type", text(kind)), ("pid", process::id().to_string()), ("tid", thread_id().to_string())];
    let line = object(&[&common, fields].concat()) + "\n";
    // The watched program must not fail because its trial's folder has gone.
    let _ = match FILE.get().and_then(Option::as_ref) {
        Some(path) => {
            File::options().append(true).create(true).open(path).and_then(|mut f| f.write_all(line.as_bytes()))
        }
        None if kind == "installed" => Ok(()),
        None => stderr().write_all(line.as_bytes()),
    };
}

/// Says that something could not be checked.
pub fn notice(message: &str) {
    write("notice", &[("message", text(message))]);
}

/// The system's number for this thread.
pub fn thread_id() -> i32 {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

pub fn text(value: &str) -> String {
    let escape = |c: char| if c < ' ' || c == '"' || c == '\\' { format!("\\u{:04x}", c as u32) } else { c.into() };
    format!("\"{}\"", value.chars().map(escape).collect::<String>())
}

pub fn object(fields: &[(&str, String)]) -> String {
    let pairs: Vec<_> = fields.iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}", pairs.join(","))
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}
