//! The modules that look at calls. To add one, call it from the hooks that it needs.
//!
//! Hooks run on the thread that makes the call, which may be any thread, even one that is ending. Calls nest, so a
//! module must hold no lock once its hook has returned.

use crate::api::Status;
use crate::call::{Call, Callback};
use crate::node::{Env, Value};

/// The watcher is being installed. A module that an environment variable switches on reads it here.
pub fn installing() {}

/// An addon is about to call Node.
#[inline]
pub fn before(_call: &mut Call) {}

/// Node has answered.
#[inline]
pub fn after(_call: &Call, _status: Status) {}

/// Node is about to call an addon.
#[inline]
pub fn entering(_callback: &Callback) {}

/// The addon has returned.
#[inline]
pub fn left(_callback: &Callback) {}

/// JavaScript has loaded the watcher. A module may add functions to `exports`, with `node::export`.
pub fn export(_env: Env, _exports: Value) {}
