//! What the guard knows of the running thread. None of it has a destructor, so it is there until the thread's last call.

use std::cell::Cell;

use crate::arena::Step;

thread_local! {
    static ID: Cell<i32> = const { Cell::new(0) };
    /// While it runs async work: the stack that queued the work, and the number of the JavaScript stack there.
    pub static WORK: Cell<(Step, u32)> = const { Cell::new((Step { stack: 0, tid: 0 }, 0)) };
    /// Set while a forced collection and its finalizers run.
    pub static IS_FINALIZING: Cell<bool> = const { Cell::new(false) };
}

/// The system's number for this thread.
#[inline]
pub fn id() -> i32 {
    if ID.get() == 0 {
        // SAFETY: `gettid` takes no arguments and cannot fail.
        ID.set(unsafe { libc::syscall(libc::SYS_gettid) } as i32);
    }
    ID.get()
}

pub fn forked() {
    ID.set(0);
}

pub fn step(stack: u32) -> Step {
    Step { stack, tid: id() }
}
