//! Thread-safe functions. Any thread may use one while it has a hold on it, so the watcher counts holds as Node does.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::report::{Misuse, Rule};
use super::table::{self, Entry};
use super::thread::Thread;
use crate::api::{Api, Kind, Status};
use crate::call::Call;

const KIND: Kind = Kind::ThreadsafeFunction;
const CLOSING: Status = 16;
/// Late releases of this Node, and those after it, keep a function until its last hold is given up.
const OUTLIVES_ENVIRONMENT_FROM: u32 = 24;

/// The holds that a new function starts with, and its serial number.
pub fn first_holds(create: &Call) -> (usize, usize) {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    const INITIAL_THREAD_COUNT: usize = 5;
    (create.arguments[INITIAL_THREAD_COUNT], NEXT.fetch_add(1, Relaxed))
}

pub fn check(thread: &Thread, call: &Call, function: usize) -> Result<(), Box<Misuse>> {
    let judge = |entry: &mut Entry| {
        // Node empties the queue and runs the finalizer after the last release, and the function is still there then.
        let is_draining = entry.owner.thread == thread.number() && thread.draining.get() > 0;
        // Until that finalizer, Node refuses another release on its own thread safely. `Abort(); Release();` makes one.
        let is_refused = call.api() == Api::napi_release_threadsafe_function
            && entry.owner.thread == thread.number()
            && entry.finalized_before == Some(thread.finalized.get());
        let rule = match entry.ended {
            Some(_) if (is_draining || is_refused) && !entry.owner.is_gone() => None,
            Some(step) if step.function == "napi_call_threadsafe_function" => Some(Rule::AfterClosing),
            Some(_) => Some(Rule::AfterRelease),
            // The functions that take an environment, to ref and to unref, are for its own thread only.
            None if call.env().is_some() => entry.owner.rule_broken_by(thread),
            None => (entry.owner.is_gone() && entry.owner.node_major < OUTLIVES_ENVIRONMENT_FROM)
                .then_some(Rule::AfterTeardown),
        };
        rule.map_or(Ok(()), |rule| Err(Misuse::of(rule, KIND, entry)))
    };
    table::with(KIND, function, judge).unwrap_or(Ok(()))
}

/// Holds are counted before the call, because afterwards the function may be gone and its address given to another.
#[inline]
pub fn before(thread: &Thread, call: &Call) {
    let change: fn(&mut Entry, &Thread, &Call) = match call.api() {
        Api::napi_acquire_threadsafe_function => |entry, _, _| entry.holds += 1,
        Api::napi_release_threadsafe_function => let_go,
        Api::napi_call_threadsafe_function => |_, _, _| {},
        _ => return,
    };
    let serial = table::with(KIND, call.arguments[0], |entry| {
        change(entry, thread, call);
        entry.serial
    });
    thread.carried.set(serial.unwrap_or(0));
}

/// A refused `acquire` gives no hold, and a call that is answered with `napi_closing` loses its caller's.
pub fn failed(thread: &Thread, call: &Call, status: Status) {
    let is_closed = call.api() == Api::napi_call_threadsafe_function && status == CLOSING;
    if is_closed || call.api() == Api::napi_acquire_threadsafe_function {
        table::with(KIND, call.arguments[0], |entry| {
            if entry.serial == thread.carried.get() {
                let_go(entry, thread, call);
            }
        });
    }
}

fn let_go(entry: &mut Entry, thread: &Thread, call: &Call) {
    entry.holds = entry.holds.saturating_sub(1);
    if entry.holds == 0 && entry.ended.is_none() {
        entry.ended = Some(thread.step(call));
        entry.finalized_before = (entry.owner.thread == thread.number()).then(|| thread.finalized.get());
    }
}
