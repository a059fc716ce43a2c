//! Follows each async call of Node-API from its start to its end. An empty one takes only microseconds, so nothing here
//! locks or allocates. A call that finds no room in the tables is not followed.

use std::cell::Cell;

use super::file::{self, count, set_running};
use super::in_flight::{self, Slot, hash, holding};
use super::origins::{Origin, caller_here, origin_of};
use super::unawaited;
use crate::api::{Api, OK, Role, Status};
use crate::call::{Call, Callback};
use crate::protocol::CallKind;

/// Set in the origin of work that has no `complete` callback.
const ENDS_IN_POOL: Origin = 1 << 31;

thread_local! {
    /// The handle, key and origin of the work that this thread has made lately.
    static CREATED: [Cell<(usize, usize, Origin)>; 64] = const { [const { Cell::new((0, 0, 0)) }; 64] };
    /// The origin of the call that ends with the callback that this thread is in.
    static ENDING: Cell<Origin> = const { Cell::new(0) };
}

/// Node tells a callback no more of its work than these two. A promise's key is its even address.
fn key_of(env: usize, data: usize) -> usize {
    (env.rotate_left(24) ^ data) << 1 | 1
}

fn start(key: usize, origin: Origin) {
    if in_flight::add(key, origin) {
        count(origin & !ENDS_IN_POOL, 1);
        unawaited::made(origin & !ENDS_IN_POOL);
    }
}

fn release(slot: &Slot) -> Origin {
    slot.release() & !ENDS_IN_POOL
}

/// Work is noted before Node gets it, since the pool may start it at once.
#[inline]
pub fn before(call: &Call) {
    if call.api() == Api::napi_queue_async_work && file::has_folder() {
        let (handle, key, origin) = CREATED.with(|all| all[hash(call.arguments[1]) % all.len()].get());
        if handle == call.arguments[1] && handle != 0 {
            start(key, origin);
        }
    }
}

#[inline]
pub fn after(call: &Call, status: Status) {
    // SAFETY: only used for an argument through which the call has just written a handle.
    let output = |index: usize| unsafe { *(call.arguments[index] as *const usize) };
    // SAFETY: only used after a call that has just made JavaScript objects.
    let origin_here = |kind, address| origin_of(kind, address, unsafe { caller_here(kind) });
    match (call.api(), &*call.arguments) {
        (Api::napi_create_async_work, &[env, _, _, execute, complete, data, ..])
            if status == OK && file::has_folder() =>
        {
            let origin = origin_here(CallKind::Work, execute) | if complete == 0 { ENDS_IN_POOL } else { 0 };
            CREATED.with(|all| all[hash(output(6)) % all.len()].set((output(6), key_of(env, data), origin)));
        }
        (Api::napi_create_promise, _) if status == OK && file::has_folder() => {
            start(output(1), origin_here(CallKind::Promise, call.caller));
        }
        (Api::napi_resolve_deferred | Api::napi_reject_deferred, &[_, deferred, ..]) => {
            holding(deferred).for_each(|slot| count(release(slot), -1));
        }
        _ => {}
    }
}

#[inline]
pub fn entering(callback: &Callback) {
    let ((Role::Execute, &[env, data, ..]) | (Role::Complete, &[env, _, data, ..])) =
        (callback.role, callback.arguments)
    else {
        return;
    };
    let mut found = holding(key_of(env, data));
    let Some(slot) = found.next() else { return };
    let origin = slot.origin();
    // Calls that share their data cannot be told apart.
    let is_plain = found.all(|other| other.origin() == origin);
    set_running(if is_plain { origin & !ENDS_IN_POOL } else { 0 });
    if callback.role == Role::Execute {
        unawaited::work_starting(origin & !ENDS_IN_POOL);
    }
    // The callback may free its data, and get the same address for the next call.
    if callback.role == Role::Complete || origin & ENDS_IN_POOL != 0 {
        count(ENDING.replace(release(slot)), -1);
    }
}

#[inline]
pub fn left(callback: &Callback) {
    if matches!(callback.role, Role::Execute | Role::Complete) && file::has_folder() {
        if callback.role == Role::Execute {
            unawaited::work_done();
        }
        count(ENDING.take(), -1);
        set_running(0);
    }
}
