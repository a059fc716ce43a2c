//! JavaScript has no state that unrelated threads share, so the layer that a process chose is kept here.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use napi_derive::napi;

const NONE: i32 = -1;
static CHOSEN: AtomicI32 = AtomicI32::new(NONE);

/// The index of the process's layer, or -1.
#[napi]
pub fn chosen() -> i32 {
    CHOSEN.load(SeqCst)
}

/// Chooses a layer unless another thread already has, and returns the one that stands.
#[napi]
pub fn choose(layer: i32) -> i32 {
    CHOSEN.compare_exchange(NONE, layer, SeqCst, SeqCst).err().unwrap_or(layer)
}
