//! A guarded heap for addons that were built without one, and for JavaScript's Buffers.
//!
//! `LD_PRELOAD` puts it in every process of a trial, where it passes all calls on. It starts only when Node loads
//! `heap-entry`, which a preloaded script does on each thread before any other.
#![cfg(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]

mod arena;
mod buffers;
mod c_library;
mod calls;
mod collections;
#[allow(dead_code, reason = "the watcher uses the rest")]
#[path = "../../watcher/src/elf.rs"]
mod elf;
mod endings;
mod faults;
mod guard;
#[path = "../../watcher/src/recorder/js_stack.rs"]
mod js_stack;
mod leaks;
mod malloc;
mod modules;
mod next;
mod node;
mod processor;
mod protocol;
mod reachable;
mod report;
mod script;
mod stacks;
mod system_calls;
mod thread;

use std::any::Any;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use node::{Api, Env, JsFunction, Value};
use protocol::{Event, Part};

#[unsafe(no_mangle)]
extern "C" fn isomatrix_heap_register(env: Env, exports: Value) -> Value {
    static HAS_STARTED: OnceLock<bool> = OnceLock::new();
    let Some(api) = node::api() else { return exports };
    if !HAS_STARTED.get_or_init(|| start(api, env).map_err(|reason| report::unchecked(Part::All, reason)).is_ok()) {
        return exports;
    }
    if !collections::has_started_here() {
        collections::thread_started(api, env);
        script::thread_started(env);
        endings::thread_started(env);
    }
    for (name, function) in [(c"markCall", mark_call as JsFunction), (c"exiting", exiting)] {
        let mut value = 0;
        // SAFETY: `env` and `exports` are those of the load in progress. If the first call fails, the second refuses null.
        unsafe {
            (api.create_function)(env, name.as_ptr(), name.count_bytes(), function, 0, &mut value);
            (api.set_named_property)(env, exports, name.as_ptr(), value);
        }
    }
    exports
}

fn start(api: &Api, env: Env) -> Result<(), String> {
    report::open();
    modules::refreshed();
    if !malloc::is_in_place() {
        return Err("LD_PRELOAD did not reach it, or it has an allocator of its own".into());
    }
    guard::start().map_err(|error| format!("its address space could not be reserved: {error}"))?;
    faults::start();
    // SAFETY: this library is never unloaded. Addons register their handlers later, so theirs may still allocate.
    unsafe {
        libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(in_child));
        libc::atexit(at_exit);
    }
    collections::start();
    reachable::start();
    buffers::start(api, env).unwrap_or_else(|reason| report::unchecked(Part::Buffers, reason));
    calls::start().unwrap_or_else(|reason| report::unchecked(Part::Collections, reason));
    c_library::start().unwrap_or_else(|reason| report::unchecked(Part::Bypasses, reason));
    report::write(Event::Started);
    Ok(())
}

fn look_up(name: &std::ffi::CStr) -> usize {
    node::find(name).unwrap_or(0)
}

/// An addon, or a library that one brings, has been seen for the first time.
fn addon_found() {
    static HAS_ADDON: AtomicBool = AtomicBool::new(false);
    guard::expect_buffers(guard::AFTER_LOAD);
    if !HAS_ADDON.swap(true, Relaxed) {
        report::write(Event::Guarding);
        endings::watch_sigterm();
    }
}

/// The workload is about to be called.
extern "C" fn mark_call(_: Env, _: usize) -> Value {
    leaks::mark_call();
    0
}

extern "C" fn exiting(_: Env, _: usize) -> Value {
    endings::exiting();
    0
}

extern "C" fn at_exit() {
    guard::check_all();
}

// The forking thread takes every lock, and gives them up on both sides.
thread_local!(static HELD: Cell<ManuallyDrop<Option<Box<dyn Any>>>> = const { Cell::new(ManuallyDrop::new(None)) });

extern "C" fn before_fork() {
    HELD.set(ManuallyDrop::new(Some(Box::new((
        calls::works(),
        script::scripts(),
        leaks::ledger(),
        stacks::kept(),
        guard::lock(),
    )))));
}

extern "C" fn after_fork() {
    drop(ManuallyDrop::into_inner(HELD.take()));
}

extern "C" fn in_child() {
    thread::forked();
    after_fork();
}
