//! Makes the last check, for leaks and for damage that has made no fault, however JavaScript comes to an end.
//!
//! Most threads say that they are exiting. Test runners also terminate worker threads, and send processes SIGTERM.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, process, ptr};

use crate::node::{self, Env};
use crate::protocol::Event;
use crate::{collections, faults, guard, leaks, next, report, thread};

/// A leak takes more calls than this, so the hook is newer than any addon that has one.
const CALLS_PER_HOOK: u32 = 64;
/// SIGTERM ends the process after this long, even if the check is not done.
const MOST_SECONDS: libc::time_t = 2;

thread_local! {
    /// The guard's own environment, in a worker thread that has yet to be checked.
    static WORKER: Cell<Env> = const { Cell::new(0) };
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

fn is_main_thread() -> bool {
    thread::id() as u32 == process::id()
}

pub fn thread_started(env: Env) {
    if !is_main_thread() {
        WORKER.set(env);
    }
}

/// This thread has run its last JavaScript.
pub fn exiting() {
    WORKER.set(0);
    collections::stop_here();
    check(is_main_thread());
}

pub fn thread_ended() {
    WORKER.set(0);
}

fn check(is_last: bool) {
    guard::check_all();
    leaks::count();
    if is_last {
        report::write(Event::Finished);
    }
}

/// Leaks must be counted before addons are torn down. Node runs the newest cleanup hook first, so this one is renewed.
#[inline]
pub fn addon_called() {
    extern "C" fn terminated(_: usize) {
        if WORKER.get() != 0 {
            exiting();
        }
    }
    let env = WORKER.get();
    if env != 0
        && CALLS.replace(CALLS.get().wrapping_add(1)).is_multiple_of(CALLS_PER_HOOK)
        && let Some(api) = node::api()
    {
        // SAFETY: the environment is this thread's, and lives until `thread_ended`.
        unsafe {
            (api.remove_hook)(env, terminated, 0);
            (api.add_hook)(env, terminated, 0);
        }
    }
}

/// Leaves the signal alone if the program handles or ignores it. Node's own handler is reset as it runs.
pub fn watch_sigterm() {
    // SAFETY: zeros are a valid action, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGTERM, ptr::null(), &mut action);
        let is_fatal = action.sa_sigaction == libc::SIG_DFL || action.sa_flags & libc::SA_RESETHAND != 0;
        if !is_fatal || action.sa_sigaction == libc::SIG_IGN || EARLIER.set(action).is_err() {
            return;
        }
        action = mem::zeroed();
        action.sa_sigaction = on_sigterm as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESETHAND | libc::SA_NODEFER;
        libc::sigaction(libc::SIGTERM, &action, ptr::null_mut());
    }
}

/// The thread may have been inside `malloc`, so that is not called. If it holds a lock of the guard's, the timer ends
/// the process, and the runner says that the check was not made.
unsafe extern "C" fn on_sigterm(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // A program may have set a handler of its own since, which calls this one.
    if is_default(signal) && raise_later(signal) && next::leave_malloc() {
        check(true);
    }
    // SAFETY: these are the kernel's arguments.
    unsafe { faults::pass_on(EARLIER.get(), signal, info, context) };
}

fn is_default(signal: c_int) -> bool {
    // SAFETY: zeros are a valid action, and it is only read into.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    }
}

/// By system calls, since glibc's `timer_create` may allocate.
fn raise_later(signal: c_int) -> bool {
    // SAFETY: zeros are valid for both structures, and the kernel writes only the timer's number.
    unsafe {
        let (mut event, mut time, mut timer): (libc::sigevent, libc::itimerspec, c_int) = mem::zeroed();
        (event.sigev_notify, event.sigev_signo, time.it_value.tv_sec) = (libc::SIGEV_SIGNAL, signal, MOST_SECONDS);
        libc::syscall(libc::SYS_timer_create, libc::CLOCK_MONOTONIC, &raw mut event, &raw mut timer) == 0
            && libc::syscall(libc::SYS_timer_settime, timer, 0, &raw const time, 0usize) == 0
    }
}
