//! The Node-API functions that the watcher calls itself. They are bound when it loads, so these calls are not watched.

use std::ffi::{CStr, c_char};

use crate::api::Status;

pub type Env = usize;
pub type Value = usize;
pub type CallbackInfo = usize;
pub type JsFunction = extern "C" fn(Env, CallbackInfo) -> Value;
pub type Finalizer = extern "C" fn(Env, usize, usize);

unsafe extern "C" {
    pub fn napi_throw_error(env: Env, code: *const c_char, message: *const c_char) -> Status;
    pub fn napi_get_global(env: Env, result: *mut Value) -> Status;
    pub fn napi_add_finalizer(env: Env, on: Value, data: usize, run: Finalizer, hint: usize, result: usize) -> Status;
    pub fn napi_get_node_version(env: Env, result: *mut *const u32) -> Status;
    fn napi_create_function(
        env: Env,
        name: *const c_char,
        length: usize,
        function: JsFunction,
        data: usize,
        result: *mut Value,
    ) -> Status;
    fn napi_strict_equals(env: Env, left: Value, right: Value, result: usize) -> Status;
    fn napi_set_named_property(env: Env, object: Value, name: *const c_char, value: Value) -> Status;
}

/// Adds a function to the watcher's exports. Call it from `hooks::export`.
pub fn export(env: Env, exports: Value, name: &CStr, function: JsFunction) {
    let mut value = 0;
    // SAFETY: `env` and `exports` are those of the load in progress. If the first call fails, the second refuses null.
    unsafe {
        napi_create_function(env, name.as_ptr(), name.count_bytes(), function, 0, &mut value);
        napi_set_named_property(env, exports, name.as_ptr(), value);
    }
}

/// Whether calls that may run JavaScript fail now. Node checks that before it looks at a call's arguments.
pub fn is_refusing(env: Env) -> bool {
    const INVALID_ARGUMENT: Status = 1;
    // SAFETY: the addon is about to pass `env` to Node on this thread. The null arguments are refused, not read.
    unsafe { napi_strict_equals(env, 0, 0, 0) != INVALID_ARGUMENT }
}
