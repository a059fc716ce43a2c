//! Which thread each `napi_value` was last given to. A value is the address of a slot in its thread's memory. There are
//! too many to list, so they go in a cache of fixed size, where a newer value pushes out an older one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::report::{Misuse, Rule};
use super::thread::{Step, Thread};
use super::{environments, words};
use crate::api::{Api, Kind};
use crate::call::Call;

const SLOTS: usize = 1 << 16;
/// An address takes 48 bits, and its lowest three are 0. The thread's number gets the rest of the word.
const THREAD_BITS: u32 = 19;
const THREAD_MASK: usize = (1 << THREAD_BITS) - 1;

struct Slot {
    value_and_thread: AtomicUsize,
    site: AtomicUsize,
}

static CACHE: [Slot; SLOTS] =
    [const { Slot { value_and_thread: AtomicUsize::new(0), site: AtomicUsize::new(0) } }; SLOTS];

#[inline]
fn slot_of(value: usize) -> &'static Slot {
    // Threads' memory is laid out alike, so the upper bits are mixed in. Neighbours stay neighbours.
    let region = (value >> 16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    &CACHE[((value >> 3) + region) % SLOTS]
}

#[inline]
fn pack(value: usize, thread: &Thread) -> usize {
    (value >> 3) << THREAD_BITS | (thread.number() as usize & THREAD_MASK)
}

#[inline]
pub fn remember(thread: &Thread, value: usize, site: usize) {
    if value != 0 {
        let slot = slot_of(value);
        slot.site.store(site, Relaxed);
        slot.value_and_thread.store(pack(value, thread), Relaxed);
    }
}

#[inline]
pub fn before(thread: &Thread, call: &Call) {
    match call.api() {
        // Node overwrites the array's length with the number of arguments. Without an array, that is only an output.
        Api::napi_get_cb_info if call.arguments[..4].contains(&0) => thread.carried.set(0),
        // SAFETY: given an environment, a call and an array, Node is about to read the length too.
        Api::napi_get_cb_info => thread.carried.set(unsafe { words(call.arguments[2], 1) }.first().map_or(0, |&n| n)),
        // An experimental function. Of those, only this one is known to give no value.
        Api::Unlisted if call.function.name != "node_api_post_finalizer" => thread.has_unseen_values.set(true),
        _ => {}
    }
}

/// After `napi_get_cb_info`.
pub fn remember_arguments(thread: &Thread, call: &Call) {
    let [_, _, _, array, this, ..] = *call.arguments;
    // SAFETY: the call has succeeded, so Node has filled the array to the length that it was given, and set `this`.
    for &value in unsafe { words(array, thread.carried.get()).iter().chain(words(this, 1)) } {
        remember(thread, value, call.caller);
    }
}

#[inline]
pub fn check(thread: &Thread, value: usize) -> Result<(), Box<Misuse>> {
    let slot = slot_of(value);
    let (found, own) = (slot.value_and_thread.load(Relaxed), pack(value, thread));
    if found == own || found == 0 || found >> THREAD_BITS != own >> THREAD_BITS || thread.has_unseen_values.get() {
        return Ok(());
    }
    // The memory of a thread that has ended is given to others, so only a living thread's values are surely its own.
    let Some(owner) = environments::alive_on(|number| number as usize & THREAD_MASK == found & THREAD_MASK) else {
        return Ok(());
    };
    let made = Step { function: "", site: slot.site.load(Relaxed), tid: owner.tid };
    let rule = if thread.runs_javascript.get() { Rule::OtherEnvironment } else { Rule::WrongThread };
    Err(Box::new(Misuse { rule, kind: Kind::Value, owner: Some(owner), made, ended: None, status: None }))
}

/// Whether Node may ever have given out this value: it is in the cache, or may have been pushed out.
pub fn may_be_real(thread: &Thread, value: usize) -> bool {
    thread.has_unseen_values.get() || slot_of(value).value_and_thread.load(Relaxed) != 0
}
