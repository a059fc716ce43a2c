//! Thin wrappers of ptrace(2) and wait4(2). A tracee may die at any moment, so most failures are not errors.
//!
//! The wrappers in `nix` do not serve here. They cannot report or pass on a real-time signal, and have neither
//! PTRACE_LISTEN nor the peak memory that wait4 gives.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

#[cfg(target_env = "musl")]
type Request = c_int;
#[cfg(not(target_env = "musl"))]
type Request = std::ffi::c_uint;

/// Follow every new thread and process, and have the kernel kill them all if the warden dies.
static OPTIONS: AtomicI32 = AtomicI32::new(
    libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_EXITKILL,
);

/// Processes that are seized from now on, and their descendants, outlive the warden.
pub fn spare_tracees_at_exit() {
    OPTIONS.fetch_and(!libc::PTRACE_O_EXITKILL, Relaxed);
}

/// A request whose data is a number.
fn command(request: Request, tid: i32, data: c_int) -> bool {
    // SAFETY: callers pass only requests that take no pointer.
    unsafe { libc::ptrace(request, tid, 0usize, data as usize) == 0 }
}

/// A request that fills in a `T`.
///
/// # Safety
/// `T` must be the type that the request writes, and valid as zeroes.
pub unsafe fn fetch<T>(request: Request, tid: i32) -> Option<T> {
    // SAFETY: the caller vouches for `T`, and the pointer is valid for writes.
    unsafe {
        let mut value: T = mem::zeroed();
        (libc::ptrace(request, tid, 0usize, &raw mut value) == 0).then_some(value)
    }
}

/// A request that reads a `T`.
///
/// # Safety
/// `T` must be the type that the request reads.
#[cfg(target_arch = "x86_64")]
pub unsafe fn store<T>(request: Request, tid: i32, value: &T) {
    // SAFETY: the caller vouches for `T`, and the kernel only reads `value`.
    unsafe { libc::ptrace(request, tid, 0usize, value as *const T) };
}

/// Reads one of a thread's sets of registers. None if it is smaller than a `T`, as in a 32-bit program.
///
/// # Safety
/// Any bytes must be a valid `T`.
#[cfg(target_arch = "aarch64")]
pub unsafe fn fetch_set<T>(set: c_int, tid: i32) -> Option<T> {
    // SAFETY: the caller vouches for `T`, and the kernel writes no more than `place` has room for.
    unsafe {
        let mut value: T = mem::zeroed();
        let mut place = libc::iovec { iov_base: (&raw mut value).cast(), iov_len: size_of::<T>() };
        let is_read = libc::ptrace(libc::PTRACE_GETREGSET, tid, set as usize, &raw mut place) == 0;
        (is_read && place.iov_len == size_of::<T>()).then_some(value)
    }
}

#[cfg(target_arch = "aarch64")]
pub fn store_set<T>(set: c_int, tid: i32, value: &T) {
    let mut place = libc::iovec { iov_base: (&raw const *value).cast_mut().cast(), iov_len: size_of::<T>() };
    // SAFETY: the kernel only reads `value`, and no more of it than `place` says.
    unsafe { libc::ptrace(libc::PTRACE_SETREGSET, tid, set as usize, &raw mut place) };
}

pub fn seize(pid: i32) -> bool {
    command(libc::PTRACE_SEIZE, pid, OPTIONS.load(Relaxed))
}

/// Makes this thread stop once more as it dies, while its memory is still there.
pub fn stop_at_exit(tid: i32) {
    command(libc::PTRACE_SETOPTIONS, tid, OPTIONS.load(Relaxed) | libc::PTRACE_O_TRACEEXIT);
}

/// A new thread has the options of the one that made it.
pub fn pass_at_exit(tid: i32) {
    command(libc::PTRACE_SETOPTIONS, tid, OPTIONS.load(Relaxed));
}

pub fn resume(tid: i32, signal: c_int) {
    command(libc::PTRACE_CONT, tid, signal);
}

pub fn detach(tid: i32) -> bool {
    command(libc::PTRACE_DETACH, tid, 0)
}

/// Leaves a thread stopped by SIGSTOP as it would be without a tracer.
pub fn stay_stopped(tid: i32) {
    command(libc::PTRACE_LISTEN, tid, 0);
}

pub fn interrupt(tid: i32) -> bool {
    command(libc::PTRACE_INTERRUPT, tid, 0)
}

pub fn signal_info(tid: i32) -> Option<libc::siginfo_t> {
    // SAFETY: this request writes a `siginfo_t`, which is plain data.
    unsafe { fetch(libc::PTRACE_GETSIGINFO, tid) }
}

pub fn event_message(tid: i32) -> Option<u64> {
    // SAFETY: this request writes an unsigned long.
    unsafe { fetch(libc::PTRACE_GETEVENTMSG, tid) }
}

/// A thread's change of state.
#[derive(Clone, Copy)]
pub struct Change {
    pub tid: i32,
    pub status: c_int,
    pub peak_resident_bytes: i64,
}

impl Change {
    pub fn is_stop(&self) -> bool {
        libc::WIFSTOPPED(self.status)
    }

    pub fn stop_signal(&self) -> c_int {
        libc::WSTOPSIG(self.status)
    }

    /// One of `PTRACE_EVENT_*`, or 0 if a signal is about to be delivered.
    pub fn event(&self) -> c_int {
        self.status >> 16
    }
}

/// The next change of thread `tid`, or of any with -1. An error means that no such child or tracee is left.
pub fn next_change(tid: i32) -> io::Result<Option<Change>> {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and both pointers are valid for writes.
    let (changed, usage) = unsafe {
        let mut usage: libc::rusage = mem::zeroed();
        (libc::wait4(tid, &mut status, libc::__WALL | libc::WNOHANG, &mut usage), usage)
    };
    match changed {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        tid => Ok(Some(Change { tid, status, peak_resident_bytes: usage.ru_maxrss * 1024 })),
    }
}

pub fn await_change(tid: i32, patience: Duration) -> Option<Change> {
    let deadline = Instant::now() + patience;
    loop {
        match next_change(tid).ok()? {
            None if Instant::now() < deadline => thread::sleep(Duration::from_micros(100)),
            change => return change,
        }
    }
}
