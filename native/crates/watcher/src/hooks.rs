//! The modules that look at calls. To add one, call it from the hooks that it needs.
//!
//! Hooks run on the thread that makes the call, which may be any thread, even one that is ending. Calls nest, so a
//! module must hold no lock once its hook has returned.

use crate::api::Status;
use crate::call::{Call, Callback};
use crate::delays;
use crate::fork::Guards;
use crate::node::{Env, Value};
use crate::recorder;
use crate::rules;
use crate::sweep;
use crate::work_gate;

/// The watcher is being installed. A module that an environment variable switches on reads it here.
pub fn installing() {
    rules::installing();
    delays::installing();
}

/// An addon is about to call Node.
#[inline]
pub fn before(call: &mut Call) {
    delays::before(call);
    rules::before(call);
    recorder::before(call);
    work_gate::before(call);
    sweep::before(call);
}

/// Node has answered.
#[inline]
pub fn after(call: &Call, status: Status) {
    rules::after(call, status);
    recorder::after(call, status);
    sweep::after(call, status);
    delays::after(call);
}

/// Node is about to call an addon.
#[inline]
pub fn entering(callback: &Callback) {
    rules::entering(callback);
    recorder::entering(callback);
    work_gate::entering(callback);
    sweep::entering(callback);
    delays::entering(callback);
}

/// The addon has returned.
#[inline]
pub fn left(callback: &Callback) {
    delays::left(callback);
    rules::left(callback);
    recorder::left(callback);
    sweep::left(callback);
}

/// The process is about to fork. A module takes each of its locks here.
pub fn forking(guards: &mut Guards) {
    rules::forking(guards);
    recorder::forking(guards);
    work_gate::forking(guards);
    sweep::forking(guards);
}

/// JavaScript has loaded the watcher. A module may add functions to `exports`, with `node::export`.
pub fn export(env: Env, exports: Value) {
    work_gate::export(env, exports);
    sweep::export(env, exports);
}
