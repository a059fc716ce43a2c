//! Work that an addon gives straight to libuv, as NAN does.

use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use super::origins::{self, Caller, Origin};
use super::{Redirection, file, look_up, unawaited};
use crate::delays;
use crate::protocol::CallKind;

type Execute = extern "C-unwind" fn(*mut Request);
type Complete = extern "C-unwind" fn(*mut Request, c_int);
type Queue = extern "C" fn(usize, *mut Request, Option<Execute>, Option<Complete>) -> c_int;
type Announce = extern "C-unwind" fn(usize, usize, usize, f64) -> AsyncContext;

#[repr(C)]
struct AsyncContext(f64, f64);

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
const ANNOUNCE: &CStr = c"_ZN4node13EmitAsyncInitEPN2v87IsolateENS0_5LocalINS0_6ObjectEEENS3_INS0_6StringEEEd";
/// Work that is queued later than this after an announcement is taken to be another's.
const AT_ONCE: Duration = Duration::from_millis(20);

static REAL: OnceLock<[usize; 2]> = OnceLock::new();

thread_local!(static ANNOUNCED: Cell<Option<(Caller, Instant)>> = const { Cell::new(None) });

fn real() -> [usize; 2] {
    *REAL.get_or_init(|| [QUEUE, ANNOUNCE].map(look_up))
}

pub(super) fn functions() -> Vec<Redirection> {
    vec![
        Redirection { name: QUEUE, real: real()[0], ours: on_queue as *const () as usize },
        Redirection { name: ANNOUNCE, real: real()[1], ours: on_announce as *const () as usize },
    ]
}

/// NAN announces work to Node just before it queues it. The stack is taken here, since a destructor may queue work
/// in the middle of a garbage collection.
extern "C-unwind" fn on_announce(isolate: usize, resource: usize, name: usize, trigger: f64) -> AsyncContext {
    // SAFETY: this is the function that the addon meant, and it is redirected only if Node has it.
    let context = unsafe { transmute::<usize, Announce>(real()[1]) }(isolate, resource, name, trigger);
    if file::has_folder() {
        // SAFETY: the call was given handles, and may itself run JavaScript.
        ANNOUNCED.set(unsafe { origins::caller_here(CallKind::Work) }.map(|caller| (caller, Instant::now())));
    }
    context
}

extern "C" fn on_queue(
    events: usize,
    request: *mut Request,
    execute: Option<Execute>,
    complete: Option<Complete>,
) -> c_int {
    // SAFETY: this is the function that the addon meant, and it is redirected only if Node has it.
    let queue = unsafe { transmute::<usize, Queue>(real()[0]) };
    let Some(execute) = execute.filter(|_| file::has_folder()) else {
        return queue(events, request, execute, complete);
    };
    let announced = ANNOUNCED.take().filter(|(_, time)| time.elapsed() < AT_ONCE).map(|(caller, _)| caller);
    let origin = origins::origin_of(CallKind::Work, execute as usize, announced);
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
