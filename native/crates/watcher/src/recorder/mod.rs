//! Keeps what a report needs and a dead process no longer shows: who queued each piece of async work, and what native
//! code printed last. It changes no result, and delays nothing unless `--stress` is on, so it also runs alone, under a
//! plain `exec`.

mod budget;
mod calls;
mod file;
mod in_flight;
mod js_stack;
mod origins;
mod printed;
mod route;
mod unawaited;
mod uv;

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, PoisonError};

pub use calls::{after, before, entering, left};

use crate::api::{Api, OK, Status};
use crate::delays;
use crate::elf::Object;
use crate::fork::Guards;
use crate::node::{self, CallbackInfo, Env, Value};
use crate::protocol::CallKind;

/// The functions of Node-API that it must see.
pub const NEEDS: [Api; 5] = {
    use Api::*;
    [napi_create_async_work, napi_queue_async_work, napi_create_promise, napi_resolve_deferred, napi_reject_deferred]
};

/// Two threads must not change the protection of one page at once.
static PATCHING: Mutex<()> = Mutex::new(());

unsafe extern "C" {
    fn napi_get_named_property(env: Env, object: Value, name: *const c_char, result: *mut Value) -> Status;
    fn napi_get_value_string_utf8(env: Env, value: Value, text: *mut u8, size: usize, length: *mut usize) -> Status;
    fn napi_get_value_uint32(env: Env, value: Value, result: *mut u32) -> Status;
    fn napi_get_cb_info(
        env: Env,
        info: CallbackInfo,
        count: *mut usize,
        values: *mut Value,
        _: usize,
        _: usize,
    ) -> Status;
}

/// JavaScript asks for the recorder alone by loading the watcher with `exports.recordIn` set to a folder. It is an
/// error if that cannot be read, as in a worker that is being stopped.
pub fn folder_in(env: Env, exports: Value) -> Result<Option<String>, Status> {
    let mut value = 0;
    // SAFETY: `env` and `exports` are those of the load in progress.
    let status = unsafe { napi_get_named_property(env, exports, c"recordIn".as_ptr(), &mut value) };
    if status == OK { Ok(text_of(env, value)) } else { Err(status) }
}

pub fn start(env: Env, exports: Value, folder: String) {
    if file::choose_folder(folder) {
        js_stack::find_functions();
        // These two print the last words of Node, and of an uncaught C++ exception.
        let node = Object::containing(node::napi_throw_error as *const () as usize);
        for object in node.into_iter().chain(Object::named(|path| path.contains("/libstdc++.so"))) {
            redirect(&object, &printed::streams());
        }
    }
    node::export(env, exports, c"watchBinary", watch_binary);
    if delays::is_stressed() {
        unawaited::export(env, exports);
    }
}

/// Starts to record for an addon that this thread has loaded. It may be called more than once.
pub fn watch(addon: &Object) {
    if file::has_folder() {
        redirect(addon, &[printed::streams(), printed::descriptors(), uv::functions(), delays::functions()].concat());
    }
}

/// Under `--stress`, the origin that has the JavaScript behind what an addon is doing at `site` on this thread.
pub fn origin_behind(site: usize) -> Option<u32> {
    if !delays::is_stressed() || !file::has_folder() {
        return None;
    }
    Some(file::running_here())
        .filter(|&origin| origin != 0)
        .or_else(|| Some(origins::origin_of(CallKind::Work, site, Some(origins::caller_if_any()?))))
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(PATCHING.lock().unwrap_or_else(PoisonError::into_inner)));
    origins::forking(guards);
}

extern "C" fn watch_binary(env: Env, info: CallbackInfo) -> Value {
    text_of(env, argument_of(env, info)).and_then(|file| Object::named(|path| path == file)).inspect(watch);
    0
}

fn argument_of(env: Env, info: CallbackInfo) -> Value {
    let (mut count, mut argument) = (1, 0);
    // SAFETY: `env` and `info` are those of the call in progress, and there is room for one argument.
    unsafe { napi_get_cb_info(env, info, &mut count, &mut argument, 0, 0) };
    argument
}

fn number_in(env: Env, value: Value) -> Option<u32> {
    let mut number = 0;
    // SAFETY: `env` is this thread's, and Node refuses a value that is no number.
    (unsafe { napi_get_value_uint32(env, value, &mut number) } == OK).then_some(number)
}

/// A function that libraries import, and the one that stands in for it and then calls `real`.
#[derive(Clone, Copy)]
pub struct Redirection {
    pub name: &'static CStr,
    pub real: usize,
    pub ours: usize,
}

fn redirect(object: &Object, redirections: &[Redirection]) {
    let _one_at_a_time = PATCHING.lock().unwrap_or_else(PoisonError::into_inner);
    // An executable's own stub can serve as a function's address in the whole process. That stub would lead back here.
    let wanted: Vec<_> =
        redirections.iter().filter(|one| one.real != 0 && !object.range().contains(&one.real)).collect();
    for (word, index) in object.imports_of(&wanted.iter().map(|one| one.name).collect::<Vec<_>>()) {
        // SAFETY: the word holds a function's address, and gets that of one which does the same.
        let _ = unsafe { object.patch(word, wanted[index].ours) };
    }
}

/// The address of a function of Node's, or 0.
pub fn look_up(name: &CStr) -> usize {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize }
}

fn text_of(env: Env, value: Value) -> Option<String> {
    let (mut bytes, mut length) = ([0; libc::PATH_MAX as usize], 0);
    // SAFETY: `env` is this thread's, and Node writes no more than the size that it is told.
    let status = unsafe { napi_get_value_string_utf8(env, value, bytes.as_mut_ptr(), bytes.len(), &mut length) };
    (status == OK).then(|| String::from_utf8_lossy(&bytes[..length]).into_owned())
}
