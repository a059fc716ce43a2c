//! Under `--stress`: which calls a test file leaves running, and holding those in flight until their worker is stopped.
//!
//! Nothing tells whether a call is awaited. So the first calls from each place are made to last a little, and one that
//! is still there when its file ends was not. Work is held after the addon has done it, on its thread of Node's pool.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::file::{self, ORIGINS};
use super::origins::{self, Origin};
use super::{argument_of, number_in};
use crate::api::Status;
use crate::delays::is_stressed;
use crate::node::{self, CallbackInfo, Env, Value};

/// How long the first calls from a place last at least. A runner takes less to get from its last test to the file's end.
const LEAST: Duration = Duration::from_millis(40);
const FIRST_CALLS: u32 = 2;
/// A process may be slowed by this much at once, and by one part in `SHARE` of its time.
const SAVED: Duration = Duration::from_millis(400);
const SHARE: u32 = 5;
/// The runner may never stop the worker, and wait for it to end by itself.
const PATIENCE: Duration = Duration::from_secs(2);
/// The rest of the pool stays free for the runner's own work.
const MOST_HELD: u32 = 2;

/// By origin: the worker whose stop its calls wait for, or 0.
static HELD_FOR: [AtomicU32; ORIGINS] = [const { AtomicU32::new(0) }; ORIGINS];
static FINISHED: [AtomicU32; ORIGINS] = [const { AtomicU32::new(0) }; ORIGINS];
static HELD: AtomicU32 = AtomicU32::new(0);
/// When the time that calls were made to last will have been paid for, in microseconds.
static PAID_AT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The origins of the calls that this thread has made since it was last asked.
    static MADE: RefCell<BTreeSet<Origin>> = const { RefCell::new(BTreeSet::new()) };
    static WORK: std::cell::Cell<Option<(Origin, Instant)>> = const { std::cell::Cell::new(None) };
}

unsafe extern "C" {
    fn napi_create_array(env: Env, result: *mut Value) -> Status;
    fn napi_create_int32(env: Env, value: i32, result: *mut Value) -> Status;
    fn napi_set_element(env: Env, array: Value, index: u32, value: Value) -> Status;
}

pub fn made(origin: Origin) {
    if is_stressed() && origin != 0 {
        let _ = MADE.try_with(|made| made.borrow_mut().insert(origin));
    }
}

pub fn work_starting(origin: Origin) {
    if is_stressed() && origin != 0 {
        WORK.set(Some((origin, Instant::now())));
    }
}

#[inline]
pub fn work_done() {
    if is_stressed() {
        WORK.take().inspect(|&(origin, started)| hold(origin, started));
    }
}

/// It polls, so that there is no lock for a fork to find held.
fn hold(origin: Origin, started: Instant) {
    let is_left = || HELD_FOR[origin as usize].load(Relaxed) != 0;
    let is_early = FINISHED[origin as usize].fetch_add(1, Relaxed) < FIRST_CALLS;
    if !is_early && !is_left() {
        return;
    }
    if HELD.fetch_add(1, Relaxed) < MOST_HELD {
        let rest = LEAST.saturating_sub(started.elapsed());
        if !is_left() && can_afford(rest) {
            std::thread::sleep(rest);
        }
        let since = Instant::now();
        while is_left() && since.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        if since.elapsed() >= PATIENCE {
            HELD_FOR[origin as usize].store(0, Relaxed);
        }
    }
    HELD.fetch_sub(1, Relaxed);
}

fn can_afford(time: Duration) -> bool {
    let micros = |time: Duration| time.as_micros() as u64;
    let now = micros(origins::coarse_time());
    let pay = |paid_at: u64| (paid_at < now + micros(SAVED * SHARE)).then(|| paid_at.max(now) + micros(time * SHARE));
    PAID_AT.fetch_update(Relaxed, Relaxed, pay).is_ok()
}

pub fn export(env: Env, exports: Value) {
    node::export(env, exports, c"takeRunningCalls", take_running_calls);
    node::export(env, exports, c"releaseCalls", release_calls);
    node::export(env, exports, c"causeHere", cause_here);
    node::export(env, exports, c"resumeCause", resume_cause);
}

/// Gives the origins of this thread's calls that are in flight, and holds them for the worker that it is given.
extern "C" fn take_running_calls(env: Env, info: CallbackInfo) -> Value {
    let worker = number_in(env, argument_of(env, info)).unwrap_or(0);
    // The file may end inside the completion of the call that it awaited.
    let in_flight = |origin: Origin| file::table().map_or(0, |all| all.in_flight[origin as usize].load(Relaxed));
    let is_running = |&origin: &Origin| in_flight(origin) > u32::from(origin == file::running_here());
    let mut array = 0;
    // SAFETY: `env` is that of the call in progress. If this fails, the calls below refuse the null array.
    unsafe { napi_create_array(env, &mut array) };
    for (index, origin) in MADE.take().into_iter().filter(is_running).enumerate() {
        HELD_FOR[origin as usize].store(worker, Relaxed);
        // SAFETY: as above.
        unsafe { napi_set_element(env, array, index as u32, number(env, origin as i32)) };
    }
    array
}

/// Lets go of the calls that are held for a worker, or with 0 for any.
extern "C" fn release_calls(env: Env, info: CallbackInfo) -> Value {
    let worker = number_in(env, argument_of(env, info)).unwrap_or(0);
    for held in HELD_FOR.iter().filter(|held| worker == 0 || held.load(Relaxed) == worker) {
        held.store(0, Relaxed);
    }
    0
}

extern "C" fn cause_here(env: Env, _: CallbackInfo) -> Value {
    // SAFETY: JavaScript has called this.
    unsafe { origins::cause_here() }.map_or(0, |caller| number(env, caller as i32))
}

extern "C" fn resume_cause(env: Env, info: CallbackInfo) -> Value {
    origins::resume(number_in(env, argument_of(env, info)));
    0
}

fn number(env: Env, number: i32) -> Value {
    let mut value = 0;
    // SAFETY: `env` is that of the call in progress. If this fails, the null value is taken for `undefined`.
    unsafe { napi_create_int32(env, number, &mut value) };
    value
}
