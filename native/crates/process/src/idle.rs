//! Lets a forked child end when its event loop has nothing left to do.
//!
//! Node would first wait for V8's background tasks. WebAssembly posts some even under `--single-threaded`, and the
//! threads that run them are gone, so the child would wait for ever. Here the loop is kept from ever ending instead.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use napi::bindgen_prelude::Function;
use napi::{Env, JsValue, Result, check_status, sys};
use napi_derive::napi;

const UV_PREPARE: c_int = 9;

unsafe extern "C" {
    fn uv_handle_size(kind: c_int) -> usize;
    fn uv_handle_get_loop(handle: *mut c_void) -> *mut c_void;
    fn uv_prepare_init(event_loop: *mut c_void, handle: *mut c_void) -> c_int;
    fn uv_prepare_start(handle: *mut c_void, callback: unsafe extern "C" fn(*mut c_void)) -> c_int;
    fn uv_loop_alive(event_loop: *mut c_void) -> c_int;
    fn uv_ref(handle: *mut c_void);
    fn uv_unref(handle: *mut c_void);
}

static ENV: AtomicPtr<sys::napi_env__> = AtomicPtr::new(null_mut());
static LISTENER: AtomicPtr<sys::napi_ref__> = AtomicPtr::new(null_mut());

/// Calls `listener(false)` whenever the loop runs out of work, then `listener(true)` if that made no more.
/// For a forked child's only thread. Given `true`, the listener must end the process. What it throws is uncaught.
#[napi]
pub fn when_idle(env: Env, listener: Function<bool, ()>) -> Result<()> {
    let mut reference = null_mut();
    // SAFETY: both belong to the call in progress. The reference is never deleted.
    check_status!(unsafe { sys::napi_create_reference(env.raw(), listener.raw(), 1, &mut reference) })?;
    ENV.store(env.raw(), Relaxed);
    LISTENER.store(reference, Relaxed);
    let event_loop = env.get_uv_event_loop()?;
    // SAFETY: the handle is leaked, aligned and as large as libuv asks, and the loop is this thread's.
    // Neither call can fail when given a callback.
    unsafe {
        let handle = vec![0u128; uv_handle_size(UV_PREPARE).div_ceil(16)].leak().as_mut_ptr().cast();
        uv_prepare_init(event_loop.cast(), handle);
        uv_prepare_start(handle, before_poll);
    }
    Ok(())
}

unsafe extern "C" fn before_poll(handle: *mut c_void) {
    // SAFETY: libuv passes the handle of `when_idle`, on the loop's thread, while no JavaScript is running.
    unsafe {
        uv_unref(handle);
        for is_final in [false, true] {
            if uv_loop_alive(uv_handle_get_loop(handle)) == 0 {
                notify(is_final);
            }
        }
        uv_ref(handle);
    }
}

/// # Safety
/// Only on the thread that called `when_idle`.
unsafe fn notify(is_final: bool) {
    let env = ENV.load(Relaxed);
    let (mut scope, mut global, mut listener, mut argument) = (null_mut(), null_mut(), null_mut(), null_mut());
    // SAFETY: the child's environment is never torn down, and every value is used inside the scope.
    unsafe {
        sys::napi_open_handle_scope(env, &mut scope);
        sys::napi_get_global(env, &mut global);
        sys::napi_get_reference_value(env, LISTENER.load(Relaxed), &mut listener);
        sys::napi_get_boolean(env, is_final, &mut argument);
        let status = sys::napi_make_callback(env, null_mut(), global, listener, 1, &argument, null_mut());
        if status != sys::Status::napi_ok {
            let mut error = null_mut();
            sys::napi_get_and_clear_last_exception(env, &mut error);
            sys::napi_fatal_exception(env, error);
        }
        sys::napi_close_handle_scope(env, scope);
    }
}
