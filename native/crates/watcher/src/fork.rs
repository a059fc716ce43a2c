//! Keeps the watcher's locks usable in the child of a `fork`, where a thread that held one no longer exists.
//!
//! The forking thread takes them all, and gives them up on both sides. No other code holds two at once, so any order
//! will do.

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::hooks;

pub type Guards = Vec<Box<dyn Any>>;

// Without a destructor, it is there even for a thread that forks as it ends.
thread_local!(static HELD: Cell<ManuallyDrop<Guards>> = const { Cell::new(ManuallyDrop::new(Vec::new())) });

pub fn guard_locks() -> Result<(), String> {
    extern "C" fn take() {
        let mut guards = Vec::new();
        hooks::forking(&mut guards);
        HELD.set(ManuallyDrop::new(guards));
    }
    extern "C" fn give_up() {
        drop(ManuallyDrop::into_inner(HELD.take()));
    }
    // SAFETY: the watcher is never unloaded. The C library takes its allocator's locks after `take`, and frees them
    // before `give_up`.
    match unsafe { libc::pthread_atfork(Some(take), Some(give_up), Some(give_up)) } {
        0 => Ok(()),
        _ => Err("there is no memory for its handlers of fork".into()),
    }
}
