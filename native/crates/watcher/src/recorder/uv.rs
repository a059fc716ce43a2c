//! Work that an addon gives straight to libuv, as NAN does.

use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::OnceLock;

use super::origins::{self, Origin};
use super::{Redirection, file, look_up, unawaited};
use crate::delays;
use crate::protocol::CallKind;

type Execute = extern "C-unwind" fn(*mut Request);
type Complete = extern "C-unwind" fn(*mut Request, c_int);
type Queue = extern "C" fn(usize, *mut Request, Option<Execute>, Option<Complete>) -> c_int;

/// The start of a `uv_work_t`: its data, its type and six reserved words, of which the last three hold ours.
#[repr(C)]
struct Request {
    _start: [usize; 5],
    work: Work,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Work {
    execute: Execute,
    complete: Option<Complete>,
    origin: Origin,
}

const QUEUE: &CStr = c"uv_queue_work";

fn real() -> usize {
    static REAL: OnceLock<usize> = OnceLock::new();
    *REAL.get_or_init(|| look_up(QUEUE))
}

pub(super) fn functions() -> Vec<Redirection> {
    vec![Redirection { name: QUEUE, real: real(), ours: on_queue as *const () as usize }]
}

extern "C" fn on_queue(
    events: usize,
    request: *mut Request,
    execute: Option<Execute>,
    complete: Option<Complete>,
) -> c_int {
    // SAFETY: this is the function that the addon meant, and it is redirected only if Node has it.
    let queue = unsafe { transmute::<usize, Queue>(real()) };
    let Some(execute) = execute.filter(|_| file::has_folder()) else {
        return queue(events, request, execute, complete);
    };
    let origin = origins::origin_of(CallKind::Work, execute as usize, origins::caller_if_any());
    // SAFETY: the request is libuv's from now on, and it leaves those words alone.
    unsafe { (&raw mut (*request).work).write(Work { execute, complete, origin }) };
    file::count(origin, 1);
    unawaited::made(origin);
    queue(events, request, Some(on_execute), Some(on_complete))
}

extern "C-unwind" fn on_execute(request: *mut Request) {
    // SAFETY: libuv passes the request that `on_queue` filled in.
    let work = unsafe { (*request).work };
    file::set_running(work.origin);
    delays::work_starting(work.execute as usize);
    unawaited::work_starting(work.origin);
    (work.execute)(request);
    unawaited::work_done();
    file::set_running(0);
}

extern "C-unwind" fn on_complete(request: *mut Request, status: c_int) {
    // SAFETY: as above. It is read before the addon's callback can free it.
    let work = unsafe { (*request).work };
    file::set_running(work.origin);
    work.complete.inspect(|complete| complete(request, status));
    file::set_running(0);
    file::count(work.origin, -1);
}
