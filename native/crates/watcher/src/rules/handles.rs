//! References, async work and deferreds: things that an addon keeps until it deletes them.

use super::report::{Misuse, Rule};
use super::table::{self, Entry};
use super::{thread::Thread, threadsafe};
use crate::api::{Api, Kind};
use crate::call::Call;

pub fn remember(thread: &Thread, call: &Call, kind: Kind, handle: usize) {
    let Some(owner) = table::with(Kind::Env, call.arguments[0], |env| env.owner.clone()) else { return };
    let (holds, serial) = if kind == Kind::ThreadsafeFunction { threadsafe::first_holds(call) } else { (0, 0) };
    table::insert(
        kind,
        handle,
        Entry { owner, made: thread.step(call), ended: None, holds, serial, finalized_before: None },
    );
}

pub fn check(thread: &Thread, kind: Kind, handle: usize) -> Result<(), Box<Misuse>> {
    let judge = |entry: &mut Entry| {
        let rule = entry.owner.rule_broken_by(thread).or(entry.ended.map(|_| Rule::AfterDelete));
        rule.map_or(Ok(()), |rule| Err(Misuse::of(rule, kind, entry)))
    };
    table::with(kind, handle, judge).unwrap_or(Ok(()))
}

/// A deletion is noted before it happens, because afterwards another thread may already have been given the address.
#[inline]
pub fn before(thread: &Thread, call: &Call) {
    if let Some(kind) = deleted_by(call) {
        table::with(kind, call.arguments[1], |entry| entry.ended = entry.ended.or(Some(thread.step(call))));
    }
}

pub fn failed(call: &Call) {
    if let Some(kind) = deleted_by(call) {
        table::with(kind, call.arguments[1], |entry| entry.ended = None);
    }
}

#[inline]
fn deleted_by(call: &Call) -> Option<Kind> {
    match call.api() {
        Api::napi_delete_reference => Some(Kind::Reference),
        Api::napi_delete_async_work => Some(Kind::AsyncWork),
        Api::napi_resolve_deferred | Api::napi_reject_deferred => Some(Kind::Deferred),
        _ => None,
    }
}
