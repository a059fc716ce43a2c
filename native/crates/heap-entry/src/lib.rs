//! The addon through which Node starts the guarded heap, whose library lies beside it.
//!
//! That library is preloaded, so its symbols come before every addon's. If it had Node-API's entry point itself, an
//! addon that refers to its own, as napi-rs and older headers do, would get the guard's instead.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::ffi::{CStr, CString, c_void};
use std::mem;

type Register = extern "C" fn(usize, usize) -> usize;

#[unsafe(no_mangle)]
extern "C" fn napi_register_module_v1(env: usize, exports: usize) -> usize {
    find().map_or(exports, |register| register(env, exports))
}

/// The library is opened by its path, so that it can say so if it was not preloaded.
fn find() -> Option<Register> {
    // SAFETY: zeros are a valid description, its name is a C string once filled in, and the symbol has this type.
    unsafe {
        let mut own: libc::Dl_info = mem::zeroed();
        (libc::dladdr(find as *const c_void, &mut own) != 0).then_some(())?;
        let stem = CStr::from_ptr(own.dli_fname).to_bytes().strip_suffix(b"entry.so")?;
        let library = libc::dlopen(CString::new([stem, b"so"].concat()).ok()?.as_ptr(), libc::RTLD_NOW);
        let register = (!library.is_null()).then(|| libc::dlsym(library, c"isomatrix_heap_register".as_ptr()))?;
        mem::transmute::<*mut c_void, Option<Register>>(register)
    }
}
