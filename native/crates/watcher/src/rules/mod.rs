//! Checks Node-API's rules. harness/model/misuse.ts quotes the sentences of Node's documentation that they rest on.
//!
//! A rule speaks only when it is sure. Whatever the watcher did not see made, or has forgotten, is taken to be valid.

mod environments;
mod failed;
mod handles;
mod report;
mod table;
mod thread;
mod threadsafe;
mod values;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::api::{Api, Kind, OK, Parameter, Role, Status};
use crate::call::{Call, Callback};
use crate::{callbacks, fork::Guards, node};
use report::Misuse;
use thread::Thread;

static ON: AtomicBool = AtomicBool::new(false);

pub fn installing() {
    ON.store(std::env::var_os("ISOMATRIX_NAPI_RULES").is_some(), Relaxed);
}

#[inline]
fn is_on() -> bool {
    ON.load(Relaxed) && !callbacks::overflowed()
}

#[inline]
pub fn before(call: &Call) {
    if !is_on() {
        return;
    }
    Thread::with(|thread| {
        if let Err(misuse) = check(thread, call) {
            report::write(thread, call, &misuse);
        }
        values::before(thread, call);
        handles::before(thread, call);
        threadsafe::before(thread, call);
    })
}

#[inline]
pub fn after(call: &Call, status: Status) {
    if !is_on() {
        return;
    }
    Thread::with(|thread| {
        if status == OK {
            remember_outputs(thread, call);
        } else {
            failed::remember(thread, call, status);
            handles::failed(call);
            threadsafe::failed(thread, call, status);
        }
    })
}

pub fn entering(callback: &Callback) {
    if !is_on() {
        return;
    }
    Thread::with(|thread| {
        thread.callback.set(callback.address);
        if callback.role == Role::Init {
            environments::begin(thread, callback);
        }
        if matches!(callback.role, Role::Init | Role::CallJs) {
            values::remember(thread, callback.arguments[1], callback.address + 1);
        }
        if matches!(callback.role, Role::CallJs | Role::Finalizer) {
            thread.draining.set(thread.draining.get() + 1);
        }
    })
}

pub fn left(callback: &Callback) {
    if is_on() && matches!(callback.role, Role::CallJs | Role::Finalizer) {
        Thread::with(|thread| {
            thread.draining.set(thread.draining.get() - 1);
            thread.finalized.set(thread.finalized.get().wrapping_add((callback.role == Role::Finalizer).into()));
        });
    }
}

pub fn forking(guards: &mut Guards) {
    table::forking(guards);
    guards.push(Box::new((environments::alive(), report::REPORTED.lock())));
}

/// Gives the first argument that breaks a rule. The environment comes after the other handles, since where it was made
/// says the least, and before an array, since only a sound one can be asked whether Node will read that.
fn check(thread: &Thread, call: &Call) -> Result<(), Box<Misuse>> {
    let mut array = None;
    let mut lacks_handle = false;
    for (index, (parameter, argument)) in call.each().enumerate() {
        match parameter {
            // Node answers null with `napi_invalid_arg`, or takes it for "none".
            Parameter::In(_) if argument == 0 => lacks_handle = true,
            Parameter::In(Kind::Env) => {}
            Parameter::In(kind) => check_one(thread, call, kind, argument)?,
            Parameter::Values if argument != 0 => array = Some((argument, call.arguments[index - 1])),
            _ => {}
        }
    }
    let Some(env) = call.env().filter(|&env| env != 0) else { return Ok(()) };
    environments::check(thread, env)?;
    match array {
        Some((start, count @ 1..)) if !lacks_handle && !node::is_refusing(env) => {
            // SAFETY: the addon gave Node this array for the call, and Node is about to read it too.
            unsafe { words(start, count) }.iter().try_for_each(|&value| check_one(thread, call, Kind::Value, value))
        }
        _ => Ok(()),
    }
}

#[inline]
fn check_one(thread: &Thread, call: &Call, kind: Kind, handle: usize) -> Result<(), Box<Misuse>> {
    failed::check(thread, kind, handle)?;
    match kind {
        Kind::Value => values::check(thread, handle),
        Kind::ThreadsafeFunction => threadsafe::check(thread, call, handle),
        _ => handles::check(thread, kind, handle),
    }
}

fn remember_outputs(thread: &Thread, call: &Call) {
    if call.api() == Api::napi_get_cb_info {
        return values::remember_arguments(thread, call);
    }
    for (kind, variable) in outputs(call) {
        // SAFETY: the call has succeeded, so Node has written to the variable.
        let Some(&handle) = unsafe { words(variable, 1) }.first() else { continue };
        match kind {
            Kind::Value => values::remember(thread, handle, thread.site(call)),
            _ => handles::remember(thread, call, kind, handle),
        }
    }
}

/// The addresses of the variables for a call's outputs. Not for `napi_get_cb_info`, whose array may be empty.
fn outputs(call: &Call) -> impl Iterator<Item = (Kind, usize)> {
    call.each().filter_map(|(parameter, variable)| match parameter {
        Parameter::Out(kind) if variable != 0 => Some((kind, variable)),
        _ => None,
    })
}

/// An array that an addon passed to Node. It is empty if the pointer is null.
///
/// # Safety
/// Unless it is null, `start` points to `count` initialised words, which do not change while the slice is in use.
unsafe fn words<'a>(start: usize, count: usize) -> &'a [usize] {
    if start == 0 || count == 0 || !start.is_multiple_of(align_of::<usize>()) {
        return &[];
    }
    // SAFETY: the pointer is aligned and not null, and the caller answers for the rest.
    unsafe { std::slice::from_raw_parts(start as *const usize, count) }
}
