//! The life of each `napi_env`. Node makes one whenever it loads an addon on a thread.

use std::sync::atomic::{AtomicBool, Ordering::*};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::report::{Misuse, Rule};
use super::table::{self, Entry};
use super::thread::{Step, Thread};
use crate::{api::Kind, call::Callback, node, place::Library};

pub struct Environment {
    pub thread: u32,
    pub tid: i32,
    /// The addon, which may have been unloaded since.
    pub library: Option<Library>,
    pub node_major: u32,
    gone: AtomicBool,
}

static ALIVE: Mutex<Vec<Arc<Environment>>> = Mutex::new(Vec::new());

impl Environment {
    pub fn is_gone(&self) -> bool {
        self.gone.load(Acquire)
    }

    /// The rule that `thread` breaks by using something of this environment. One thread's environments share an engine,
    /// and Node's documentation forbids only passing things between threads.
    pub fn rule_broken_by(&self, thread: &Thread) -> Option<Rule> {
        if self.is_gone() {
            Some(Rule::AfterTeardown)
        } else if self.thread == thread.number() {
            None
        } else if thread.runs_javascript.get() {
            Some(Rule::OtherEnvironment)
        } else {
            Some(Rule::WrongThread)
        }
    }
}

/// An addon's entry point is about to run, so its environment is new, even at the address of one that has gone.
pub fn begin(thread: &Thread, init: &Callback) {
    let (env, tid) = (init.arguments[0], thread.tid());
    let library = Library::containing(init.address);
    let mut version = std::ptr::null();
    // SAFETY: with a valid `env` the call cannot fail, and gives a static struct that starts with the major version.
    let node_major = unsafe {
        node::napi_get_node_version(env, &mut version);
        *version
    };
    let owner =
        Arc::new(Environment { thread: thread.number(), tid, library, node_major, gone: AtomicBool::new(false) });
    thread.runs_javascript.set(true);
    alive().push(owner.clone());
    let made = Step { function: "", site: init.address + 1, tid };
    table::insert(
        Kind::Env,
        env,
        Entry { owner: owner.clone(), made, ended: None, holds: 0, serial: 0, finalized_before: None },
    );

    // Node runs an environment's finalizers as the last step before it frees it, the newest first. So this one, on an
    // object that is never collected, runs after all of the addon's cleanup hooks and finalizers.
    let mut global = 0;
    // SAFETY: `env` is new and this thread's, and Node has opened a handle scope for the entry point.
    unsafe {
        node::napi_get_global(env, &mut global);
        node::napi_add_finalizer(env, global, Arc::into_raw(owner) as usize, end, 0, 0);
    }
}

extern "C" fn end(_: node::Env, owner: usize, _: usize) {
    // SAFETY: `begin` gave this pointer to Node, which calls a finalizer once.
    let owner = unsafe { Arc::from_raw(owner as *const Environment) };
    owner.gone.store(true, Release);
    alive().retain(|other| !Arc::ptr_eq(other, &owner));
    Thread::with(|thread| thread.checked_env.set(0));
}

#[inline]
pub fn check(thread: &Thread, env: usize) -> Result<(), Box<Misuse>> {
    if thread.checked_env.get() == env {
        return Ok(());
    }
    let judge = |entry: &mut Entry| match entry.owner.rule_broken_by(thread) {
        Some(rule) => Err(Misuse::of(rule, Kind::Env, entry)),
        None => {
            thread.checked_env.set(env);
            Ok(())
        }
    };
    table::with(Kind::Env, env, judge).unwrap_or(Ok(()))
}

/// An environment of a thread that still has one.
pub fn alive_on(is_thread: impl Fn(u32) -> bool) -> Option<Arc<Environment>> {
    alive().iter().find(|environment| is_thread(environment.thread)).cloned()
}

pub fn alive() -> MutexGuard<'static, Vec<Arc<Environment>>> {
    ALIVE.lock().unwrap_or_else(PoisonError::into_inner)
}
