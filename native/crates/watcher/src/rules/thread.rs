//! What the rules know about the current thread. It has no destructor, so it is there until the thread's very end, and
//! leaves nothing behind to run then.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::failed::Failures;
use crate::{call::Call, log, place};

#[derive(Default)]
pub struct Thread {
    number: Cell<u32>,
    tid: Cell<i32>,
    /// Whether an addon has been loaded on it. Otherwise it is taken for a native thread.
    pub runs_javascript: Cell<bool>,
    /// The environment that was last found to be alive and its own.
    pub checked_env: Cell<usize>,
    /// The addon's function that Node last called back.
    pub callback: Cell<usize>,
    /// How many finalizers and callbacks of thread-safe functions are running.
    pub draining: Cell<u32>,
    /// How many finalizers it has run.
    pub finalized: Cell<u32>,
    /// Whether it has called a function whose outputs the watcher cannot see.
    pub has_unseen_values: Cell<bool>,
    /// Something that a `before` hook keeps for `after`, during a call that runs no other.
    pub carried: Cell<usize>,
    pub failures: Failures,
}

thread_local! {
    static CURRENT: Thread = Thread::default();
}

const _: () = assert!(!std::mem::needs_drop::<Thread>());

impl Thread {
    #[inline]
    pub fn with<T>(run: impl FnOnce(&Thread) -> T) -> T {
        CURRENT.with(run)
    }

    /// Unlike the system's number, this is not given to a later thread.
    #[inline]
    pub fn number(&self) -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if self.number.get() == 0 {
            self.number.set(NEXT.fetch_add(1, Relaxed));
            self.tid.set(log::thread_id());
        }
        self.number.get()
    }

    pub fn tid(&self) -> i32 {
        self.number();
        self.tid.get()
    }

    /// Where a call was made. A callback that ends with the call has left the stack already, so its start stands in.
    #[inline]
    pub fn site(&self, call: &Call) -> usize {
        if place::is_own(call.caller) { self.callback.get() + 1 } else { call.caller }
    }

    pub fn step(&self, call: &Call) -> Step {
        Step { function: call.function.name, site: self.site(call), tid: self.tid() }
    }
}

/// A call that made or ended something.
#[derive(Clone, Copy)]
pub struct Step {
    /// Empty if it is not known, or Node acted by itself.
    pub function: &'static str,
    pub site: usize,
    pub tid: i32,
}
