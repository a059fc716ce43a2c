//! Holds async work at the start of its `execute`, so that JavaScript can run a garbage collection first.
//!
//! Nothing is held until JavaScript closes the gate, and then only if that thread queues work.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::api::{Api, Role, Status};
use crate::call::{Call, Callback};
use crate::fork::Guards;
use crate::log;
use crate::node::{self, CallbackInfo, Env, Value};

/// A call may block until its own work is done, and so keep JavaScript from opening the gate.
const PATIENCE: Duration = Duration::from_secs(2);

thread_local!(static CLOSED: Cell<bool> = const { Cell::new(false) });
static HOLDING: Mutex<bool> = Mutex::new(false);
static LET_THROUGH: Condvar = Condvar::new();
/// Until then the pool's threads take no lock.
static EVER_CLOSED: AtomicBool = AtomicBool::new(false);
static GAVE_UP: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    fn napi_get_boolean(env: Env, value: bool, result: *mut Value) -> Status;
}

#[inline]
pub fn before(call: &Call) {
    if call.api() == Api::napi_queue_async_work && CLOSED.get() && !GAVE_UP.load(Relaxed) {
        *holding() = true;
    }
}

#[inline]
pub fn entering(callback: &Callback) {
    if !matches!(callback.role, Role::Execute) || !EVER_CLOSED.load(Relaxed) {
        return;
    }
    let waited = LET_THROUGH.wait_timeout_while(holding(), PATIENCE, |holding| *holding);
    let timed_out = waited.is_ok_and(|(_, result)| result.timed_out());
    if timed_out && !GAVE_UP.swap(true, Relaxed) {
        release();
        log::notice(
            "Async work was no longer held back for a collection, after a call had blocked its thread meanwhile.",
        );
    }
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(holding()));
}

pub fn export(env: Env, exports: Value) {
    node::export(env, exports, c"closeGate", close_gate);
    node::export(env, exports, c"isWorkWaiting", is_work_waiting);
    node::export(env, exports, c"letWorkThrough", let_work_through);
    node::export(env, exports, c"openGate", open_gate);
}

extern "C" fn close_gate(_: Env, _: CallbackInfo) -> Value {
    EVER_CLOSED.store(true, Relaxed);
    CLOSED.set(true);
    0
}

extern "C" fn is_work_waiting(env: Env, _: CallbackInfo) -> Value {
    let mut value = 0;
    // SAFETY: `env` is that of the call in progress. If this fails, the null value is taken for `undefined`.
    unsafe { napi_get_boolean(env, *holding(), &mut value) };
    value
}

extern "C" fn let_work_through(_: Env, _: CallbackInfo) -> Value {
    release();
    0
}

extern "C" fn open_gate(_: Env, _: CallbackInfo) -> Value {
    CLOSED.set(false);
    release();
    0
}

fn release() {
    *holding() = false;
    LET_THROUGH.notify_all();
}

fn holding() -> MutexGuard<'static, bool> {
    HOLDING.lock().unwrap_or_else(PoisonError::into_inner)
}
