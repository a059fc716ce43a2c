//! An addon that sees every Node-API call of the addons that are loaded after it, and the callbacks that Node makes to
//! them. It never opens or holds their libraries, so they unload when they otherwise would.
//!
//! `install` redirects the calls, `dispatch` receives them, and `hooks` lists the modules that look at them.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

pub mod api;
pub mod call;
pub mod callbacks;
mod delays;
mod dispatch;
mod elf;
mod fork;
mod hooks;
mod install;
pub mod log;
pub mod node;
pub mod place;
mod processor;
pub mod protocol;
mod recorder;
mod rules;
mod sweep;
#[rustfmt::skip]
mod table;
mod work_gate;

use std::{ffi::CString, ptr::null};

/// Node calls this on each thread that loads the watcher. The first call installs it for the whole process.
#[unsafe(no_mangle)]
extern "C" fn napi_register_module_v1(env: node::Env, exports: node::Value) -> node::Value {
    let Ok(folder) = recorder::folder_in(env, exports) else { return exports };
    match (install::once(folder.is_none()), folder) {
        (Ok(()), None) => hooks::export(env, exports),
        (Ok(()), Some(folder)) => recorder::start(env, exports, folder),
        (Err(reason), _) => {
            let message = CString::new(reason).unwrap_or_default();
            // SAFETY: `env` is this thread's, and the message is a C string that outlives the call.
            unsafe { node::napi_throw_error(env, null(), message.as_ptr()) };
        }
    }
    exports
}
