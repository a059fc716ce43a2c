//! How close a process is to the machine's limits. The runner uses it to tell a refusal from a bug.

use std::{fs, thread};

use crate::protocol::{MemoryUse, Resources};

/// Best called while the thread is stopped at its signal: a moment later the other threads of its process end.
pub fn measure(tid: i32) -> Resources {
    let read =
        |name| String::from_utf8_lossy(&fs::read(format!("/proc/{tid}/{name}")).unwrap_or_default()).into_owned();
    let (status, limits) = (read("status"), read("limits"));
    let memory = |used, limit| MemoryUse {
        used: number_after(&status, used).unwrap_or(0) * 1024,
        limit: number_after(&limits, limit),
    };
    Resources {
        address_space: memory("VmSize:", "Max address space"),
        data: memory("VmData:", "Max data size"),
        threads_refused: threads_refused(),
    }
}

/// Tries to start a thread. The warden shares the cell's user, limits and cgroup, so it gets the same answer.
fn threads_refused() -> bool {
    match thread::Builder::new().stack_size(1 << 16).spawn(|| {}) {
        Ok(started) => {
            // Joined at once: the warden must have one thread when it next forks.
            let _ = started.join();
            false
        }
        Err(error) => error.raw_os_error() == Some(libc::EAGAIN),
    }
}

/// The first word after a label at the start of a line. None if it is no number, as `unlimited` is not.
fn number_after(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}
