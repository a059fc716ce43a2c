//! The functions of Node, libuv and V8 that the guard calls. They are looked up by name, since this library is also
//! loaded into programs that have none of them.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

pub type Env = usize;
pub type Value = usize;
pub type Isolate = usize;
pub type Status = u32;
pub type JsFunction = extern "C" fn(Env, usize) -> Value;
pub type GcCallback = extern "C" fn();

pub fn find(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as usize).filter(|&address| address != 0)
}

macro_rules! functions {
    ($(#[$doc:meta])* $table:ident $get:ident { $($field:ident = $name:literal: fn($($parameter:ty),*) $(-> $result:ty)?;)* }) => {
        pub struct $table {
            $(pub $field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        $(#[$doc])*
        pub fn $get() -> Option<&'static $table> {
            static TABLE: OnceLock<Option<$table>> = OnceLock::new();
            // SAFETY: each type is the one that the headers declare for that name.
            let look_up = || unsafe {
                Some($table {
                    $($field: std::mem::transmute::<usize, unsafe extern "C" fn($($parameter),*) $(-> $result)?>(find($name)?),)*
                })
            };
            TABLE.get_or_init(look_up).as_ref()
        }
    };
}

functions! {
    /// The first call must come before any function is redirected.
    Api api {
        create_function = c"napi_create_function": fn(Env, *const c_char, usize, JsFunction, usize, *mut Value) -> Status;
        set_named_property = c"napi_set_named_property": fn(Env, Value, *const c_char, Value) -> Status;
        create_arraybuffer = c"napi_create_arraybuffer": fn(Env, usize, *mut usize, *mut Value) -> Status;
        open_scope = c"napi_open_handle_scope": fn(Env, *mut usize) -> Status;
        close_scope = c"napi_close_handle_scope": fn(Env, usize) -> Status;
        get_loop = c"napi_get_uv_event_loop": fn(Env, *mut usize) -> Status;
        add_cleanup = c"napi_add_async_cleanup_hook": fn(Env, extern "C" fn(usize, usize), usize, usize) -> Status;
        remove_cleanup = c"napi_remove_async_cleanup_hook": fn(usize) -> Status;
        add_hook = c"napi_add_env_cleanup_hook": fn(Env, extern "C" fn(usize), usize) -> Status;
        remove_hook = c"napi_remove_env_cleanup_hook": fn(Env, extern "C" fn(usize), usize) -> Status;
        idle_init = c"uv_idle_init": fn(usize, usize) -> i32;
        idle_start = c"uv_idle_start": fn(usize, extern "C" fn(usize)) -> i32;
        idle_stop = c"uv_idle_stop": fn(usize) -> i32;
        unref = c"uv_unref": fn(usize);
        close = c"uv_close": fn(usize, extern "C" fn(usize));
    }
}

functions! {
    /// V8's names change with its signatures, so one that is found has the signature that is given here.
    Engine engine {
        current = c"_ZN2v87Isolate13TryGetCurrentEv": fn() -> Isolate;
        memory_pressure = c"_ZN2v87Isolate26MemoryPressureNotificationENS_19MemoryPressureLevelE": fn(Isolate, i32);
        before_gc = c"_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_": fn(Isolate, GcCallback, i32);
        after_gc = c"_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_": fn(Isolate, GcCallback, i32);
    }
}
