//! The record of one process's async calls, `calls-PID`. It starts with a table that is mapped into memory, so that it
//! is current whenever and however the process ends. A line of JSON follows for each `CallRecord`.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::{process, ptr};

use super::origins::Origin;
use crate::{log, protocol::CallRecord};

const THREADS: usize = 256;
pub const ORIGINS: usize = 4096;

/// `trial/async-calls.ts` depends on this layout.
#[repr(C)]
pub struct Table {
    /// A thread's id, then the number of the origin of the work that it runs. Origins count from 1.
    pub threads: [[AtomicU32; 2]; THREADS],
    /// For each origin, how many of its calls have begun and not yet finished.
    pub in_flight: [AtomicU32; ORIGINS],
}

static FOLDER: OnceLock<PathBuf> = OnceLock::new();
/// The child of a fork would write to its parent's table.
static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// False if there is one already.
pub fn choose_folder(folder: String) -> bool {
    extern "C" fn note_fork() {
        IS_FORKED.store(true, Relaxed);
    }
    // SAFETY: the watcher is never unloaded, and the handler only stores a flag.
    FOLDER.set(folder.into()).is_ok() && unsafe { libc::pthread_atfork(None, None, Some(note_fork)) } == 0
}

#[inline]
pub fn has_folder() -> bool {
    FOLDER.get().is_some() && !IS_FORKED.load(Relaxed)
}

/// Makes the file at first use. None if that fails: the program must run on regardless.
pub fn table() -> Option<&'static Table> {
    static TABLE: OnceLock<Option<&'static Table>> = OnceLock::new();
    if has_folder() { *TABLE.get_or_init(create) } else { None }
}

pub fn append(record: &CallRecord) -> Option<()> {
    let line = serde_json::to_string(record).ok()? + "\n";
    File::options().append(true).open(path()?).ok()?.write_all(line.as_bytes()).ok()
}

fn path() -> Option<PathBuf> {
    Some(FOLDER.get()?.join(format!("calls-{}", process::id())))
}

fn create() -> Option<&'static Table> {
    let mut file = File::options().read(true).write(true).create(true).truncate(true).open(path()?).ok()?;
    // With its blocks written, a full disk cannot turn a store into a SIGBUS.
    file.write_all(&vec![0; size_of::<Table>()]).ok()?;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the file is as long as a table, any bytes are a valid one, and it is never unmapped.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), size_of::<Table>(), access, libc::MAP_SHARED, file.as_raw_fd(), 0);
        (start != libc::MAP_FAILED).then(|| &*start.cast())
    }
}

/// Changes how many calls of an origin are in flight.
pub fn count(origin: Origin, change: i32) {
    if let Some(table) = (origin != 0).then(table).flatten() {
        table.in_flight[origin as usize].fetch_add(change as u32, Relaxed);
    }
}

/// Notes whose work this thread is running, or with 0 that it has finished.
pub fn set_running(origin: Origin) {
    let Some(table) = table() else { return };
    let (id, row) = this_thread();
    table.threads[row][0].store(id as u32, Relaxed);
    table.threads[row][1].store(origin, Relaxed);
}

/// The origin whose work, or whose completion, this thread is running.
pub fn running_here() -> Origin {
    table().map_or(0, |table| table.threads[this_thread().1][1].load(Relaxed))
}

/// Its id and its row. Rows are handed out in turn, and two threads that come to share one can only lose their entries.
pub fn this_thread() -> (i32, usize) {
    static NEXT_ROW: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        // The first threads get a cache line each.
        static THREAD: (i32, usize) = (log::thread_id(), NEXT_ROW.fetch_add(9, Relaxed) % THREADS);
    }
    THREAD.with(|thread| *thread)
}
