//! Work that an addon gives straight to libuv, as NAN does.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::calls::{self, Caller};
use super::{Redirection, file, look_up};
use crate::{fork::Guards, protocol::CallKind};

type Execute = extern "C-unwind" fn(usize);
type Complete = extern "C-unwind" fn(usize, c_int);
type Queue = extern "C" fn(usize, usize, Option<Execute>, Option<Complete>) -> c_int;
type Announce = extern "C-unwind" fn(usize, usize, usize, f64) -> AsyncContext;

#[repr(C)]
struct AsyncContext(f64, f64);

const QUEUE: &CStr = c"uv_queue_work";
const ANNOUNCE: &CStr = c"_ZN4node13EmitAsyncInitEPN2v87IsolateENS0_5LocalINS0_6ObjectEEENS3_INS0_6StringEEEd";
/// Work that is queued later than this after an announcement is taken to be another's.
const AT_ONCE: Duration = Duration::from_millis(20);

static REAL: OnceLock<[usize; 2]> = OnceLock::new();
/// The addon's own callbacks, by request.
static CALLBACKS: Mutex<BTreeMap<usize, (Execute, Option<Complete>)>> = Mutex::new(BTreeMap::new());

thread_local!(static ANNOUNCED: Cell<Option<(Caller, Instant)>> = const { Cell::new(None) });

fn real() -> [usize; 2] {
    *REAL.get_or_init(|| [QUEUE, ANNOUNCE].map(look_up))
}

fn callbacks() -> MutexGuard<'static, BTreeMap<usize, (Execute, Option<Complete>)>> {
    CALLBACKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn functions() -> Vec<Redirection> {
    vec![
        Redirection { name: QUEUE, real: real()[0], ours: on_queue as *const () as usize },
        Redirection { name: ANNOUNCE, real: real()[1], ours: on_announce as *const () as usize },
    ]
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(callbacks()));
}

/// NAN announces work to Node just before it queues it. The stack is taken here, since a destructor may queue work
/// in the middle of a garbage collection.
extern "C-unwind" fn on_announce(isolate: usize, resource: usize, name: usize, trigger: f64) -> AsyncContext {
    // SAFETY: this is the function that the addon meant, and it is redirected only if Node has it.
    let context = unsafe { transmute::<usize, Announce>(real()[1]) }(isolate, resource, name, trigger);
    if file::has_folder() {
        // SAFETY: the call was given handles, and may itself run JavaScript.
        ANNOUNCED.set(unsafe { calls::caller_here() }.map(|caller| (caller, Instant::now())));
    }
    context
}

extern "C" fn on_queue(events: usize, request: usize, execute: Option<Execute>, complete: Option<Complete>) -> c_int {
    // SAFETY: this is the function that the addon meant, and it is redirected only if Node has it.
    let queue = unsafe { transmute::<usize, Queue>(real()[0]) };
    let Some(own) = execute.filter(|_| file::has_folder()) else { return queue(events, request, execute, complete) };
    let announced = ANNOUNCED.take().filter(|(_, time)| time.elapsed() < AT_ONCE).map(|(caller, _)| caller);
    let origin = calls::origin_of(CallKind::Work, own as usize, announced);
    callbacks().insert(request, (own, complete));
    calls::queue(origin, (on_execute as *const () as usize, request), (on_complete as *const () as usize, request));
    queue(events, request, Some(on_execute), Some(on_complete))
}

extern "C-unwind" fn on_execute(request: usize) {
    let Some((execute, _)) = callbacks().get(&request).copied() else { return };
    calls::begin((on_execute as *const () as usize, request));
    execute(request);
    calls::end(false);
}

extern "C-unwind" fn on_complete(request: usize, status: c_int) {
    let complete = callbacks().remove(&request).and_then(|(_, complete)| complete);
    calls::begin((on_complete as *const () as usize, request));
    complete.inspect(|complete| complete(request, status));
    calls::end(true);
}
