//! Stands in for the few functions of Node that the guard must know of. Like the watcher, it rewrites Node's symbol
//! table, so later addons find these. It starts first, so the watcher still sees who calls.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::arena::Step;
use crate::collections::{self, Hold, Urgency};
use crate::elf::Object;
use crate::node::{self, Env, Status};
use crate::processor::Frame;
use crate::protocol::Leaked;
use crate::stacks::{self, LONG, Quick, SHORT, Stack, Wanted};
use crate::{endings, guard, leaks, script, thread};

type W = usize;

/// Each stand-in's name has one of these starts.
const STARTS: [&[u8]; 4] = [b"napi_", b"uv_queue_work", b"_ZN4node6Buffer4Data", b"_ZNK2v88External5Value"];

/// Defines each stand-in, in which `$real` is Node's own function with the same arguments.
macro_rules! stand_ins {
    ($($name:literal fn $function:ident($($argument:ident),*) -> $result:ty, $real:ident $body:block)*) => {
        $(mod $function {
            pub static REAL: super::AtomicUsize = super::AtomicUsize::new(0);
        }
        unsafe extern "C-unwind" fn $function($($argument: W),*) -> $result {
            // SAFETY: it is Node's function of this name, which takes these integers and pointers.
            let $real = unsafe { std::mem::transmute::<W, extern "C-unwind" fn($($argument: W),*) -> $result>($function::REAL.load(Relaxed)) };
            $body
        })*

        fn table() -> Vec<(&'static CStr, &'static AtomicUsize, W)> {
            vec![$(($name, &$function::REAL, $function as *const () as W)),*]
        }
    };
}

pub fn start() -> Result<(), String> {
    let table = table();
    // A distribution may build libuv apart.
    for anchor in [c"napi_wrap", c"uv_queue_work"] {
        let object = node::find(anchor).and_then(Object::containing).ok_or("Node is in no library")?;
        for (name, symbol) in STARTS.into_iter().flat_map(|start| object.symbols(start)) {
            let Some((_, real, stand_in)) = table.iter().find(|(wanted, ..)| *wanted == name) else { continue };
            // SAFETY: the symbol is in a table that stays mapped, and gets a function that does the same.
            unsafe {
                if (*symbol).st_shndx != 0 && real.load(Relaxed) == 0 {
                    real.store(object.bias + (*symbol).st_value as W, Relaxed);
                    let value = stand_in.wrapping_sub(object.bias);
                    object.patch(&raw mut (*symbol).st_value as W, value).map_err(|error| error.to_string())?;
                }
            }
        }
        if uv_queue_work::REAL.load(Relaxed) != 0 {
            break;
        }
    }
    Ok(())
}

stand_ins! {
    c"napi_get_cb_info" fn get_cb_info(env, info, count, values, this, data) -> Status, real {
        leaks::addon_called(true);
        endings::addon_called();
        real(env, info, count, values, this, data)
    }
    // NAN asks for this once in each call, to find the addon's function.
    c"_ZNK2v88External5ValueEv" fn value_of_external(external) -> W, real {
        if Stack::take(Frame::here(), 1, Wanted::Any).has_addon {
            leaks::addon_called(false);
            endings::addon_called();
        }
        real(external)
    }
    c"napi_get_buffer_info" fn get_buffer_info(env, value, data, length) -> Status, real {
        taking(real(env, value, data, length), data)
    }
    c"napi_get_arraybuffer_info" fn get_arraybuffer_info(env, value, data, length) -> Status, real {
        taking(real(env, value, data, length), data)
    }
    c"napi_get_typedarray_info" fn get_typedarray_info(env, value, kind, length, data, buffer, offset) -> Status, real {
        taking(real(env, value, kind, length, data, buffer, offset), data)
    }
    c"napi_get_dataview_info" fn get_dataview_info(env, value, length, data, buffer, offset) -> Status, real {
        taking(real(env, value, length, data, buffer, offset), data)
    }
    c"napi_create_buffer" fn create_buffer(env, length, data, result) -> Status, real {
        taking(real(env, length, data, result), data)
    }
    c"napi_create_arraybuffer" fn create_arraybuffer(env, length, data, result) -> Status, real {
        taking(real(env, length, data, result), data)
    }
    c"_ZN4node6Buffer4DataEN2v85LocalINS1_5ValueEEE" fn data_of_value(value) -> W, real {
        taken(real(value), false)
    }
    c"_ZN4node6Buffer4DataEN2v85LocalINS1_6ObjectEEE" fn data_of_object(value) -> W, real {
        taken(real(value), false)
    }
    c"napi_wrap" fn wrap(env, object, native, finalizer, hint, result) -> Status, real {
        let count = site(SHORT).1;
        if collections::is_due(count) {
            collections::collect_soon(Urgency::of(count == 1));
        }
        real(env, object, native, finalizer, hint, result)
    }
    c"napi_create_reference" fn create_reference(env, value, count, result) -> Status, real {
        let status = real(env, value, count, result);
        if let Some(reference) = written(status, result) {
            leaks::made(reference, Leaked::Reference, site(SHORT).0);
        }
        status
    }
    c"napi_delete_reference" fn delete_reference(env, reference) -> Status, real {
        leaks::deleted(reference);
        real(env, reference)
    }
    c"napi_create_async_work" fn create_async_work(env, resource, name, execute, complete, data, result) -> Status, real {
        if execute == 0 {
            return real(env, resource, name, execute, complete, data, result);
        }
        let work = Box::into_raw(Box::new(Work { execute, complete, data })) as W;
        let complete = if complete == 0 { 0 } else { on_complete as *const () as W };
        let status = real(env, resource, name, on_execute as *const () as W, complete, work, result);
        match written(status, result) {
            Some(handle) => {
                works().by_handle.insert(!handle, work);
                leaks::made(handle, Leaked::AsyncWork, site(SHORT).0);
            }
            // SAFETY: Node has not kept it.
            None => drop(unsafe { Box::from_raw(work as *mut Work) }),
        }
        status
    }
    c"napi_queue_async_work" fn queue_async_work(env, handle) -> Status, real {
        let work = works().by_handle.get(&!handle).copied();
        if let Some(work) = work {
            queueing(work, 0);
        }
        real(env, handle)
    }
    c"napi_delete_async_work" fn delete_async_work(env, handle) -> Status, real {
        leaks::deleted(handle);
        let mut all = works();
        // Work that is deleted while it is queued may still be run, and must then find its functions.
        if let Some(work) = all.by_handle.remove(&!handle).filter(|work| !all.queued.contains_key(work)) {
            // SAFETY: `create_async_work` made the box, and Node calls nothing of deleted work.
            drop(unsafe { Box::from_raw(work as *mut Work) });
        }
        drop(all);
        real(env, handle)
    }
    c"uv_queue_work" fn uv_queue_work(event_loop, request, work, after) -> i32, real {
        // Where libuv is a library of its own, Node's own calls may come here too.
        if work == 0 || !Stack::take(Frame::here(), 1, Wanted::Any).has_addon {
            return real(event_loop, request, work, after);
        }
        queueing(request, work);
        real(event_loop, request, on_uv_work as *const () as W, after)
    }
}

/// The addon's stack, and how often it has made this call.
#[inline(never)]
fn site(frames: usize) -> (Step, u32) {
    let stack = Stack::take(Frame::here(), frames, Wanted::Any);
    let (number, count) = stacks::kept().add(&stack);
    (thread::step(number), count)
}

fn written(status: Status, place: W) -> Option<W> {
    // SAFETY: a call that succeeded has written a word there.
    (status == 0 && place != 0).then(|| unsafe { *(place as *const W) })
}

fn taking(status: Status, place: W) -> Status {
    written(status, place).map(|address| taken(address, true));
    status
}

/// An addon that uses V8 directly may be in a fast call, in which V8 must not be entered.
fn taken(address: W, may_enter_v8: bool) -> W {
    if guard::owns(address) {
        let (step, count) = site(SHORT);
        let is_due = collections::is_due(count);
        guard::note_taken(address, step, if is_due && may_enter_v8 { script::current() } else { 0 });
        if is_due {
            guard::expect_buffers(guard::AFTER_TAKING);
        }
        if is_due && !leaks::are_calls_marked() {
            collections::collect_soon(Urgency::of(count == 1));
        }
    }
    address
}

/// What an addon gave to `napi_create_async_work`.
#[derive(Clone, Copy)]
struct Work {
    execute: W,
    complete: W,
    data: W,
}

struct Queued {
    /// For libuv's work, the addon's function.
    function: W,
    by: (Step, u32),
    hold: Option<Hold>,
}

pub struct Works {
    /// Handles are inverted, so that the count of leaks does not take these for pointers to them.
    by_handle: HashMap<W, W, Quick>,
    queued: HashMap<W, Queued, Quick>,
    /// The pairs of a native and a JavaScript stack that have queued work.
    callers: HashSet<(u32, u32), Quick>,
}

pub fn works() -> MutexGuard<'static, Works> {
    static WORKS: Mutex<Works> = Mutex::new(Works {
        by_handle: HashMap::with_hasher(Quick::new()),
        queued: HashMap::with_hasher(Quick::new()),
        callers: HashSet::with_hasher(Quick::new()),
    });
    WORKS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn queueing(key: W, function: W) {
    const MOST_SCRIPTS: u32 = 256;
    let (step, count) = site(LONG);
    let is_due = collections::is_due(count);
    let script = if is_due || count <= MOST_SCRIPTS { script::current() } else { 0 };
    // One line of JavaScript may keep its arguments, and another not.
    let is_first = (script != 0 && works().callers.insert((step.stack, script))) || count == 1;
    let hold = if is_first || is_due { collections::collect_before_work(Urgency::of(is_first)) } else { None };
    works().queued.insert(key, Queued { function, by: (step, script), hold });
}

/// Runs work on a thread of the pool, once the collection that it waits for is over.
fn run(key: W, work: impl FnOnce(W)) {
    let queued = works().queued.remove(&key);
    let Queued { function, by, hold } = queued.unwrap_or(Queued { function: 0, by: Default::default(), hold: None });
    hold.into_iter().for_each(Hold::wait);
    thread::WORK.set(by);
    work(function);
    thread::WORK.take();
}

unsafe extern "C-unwind" fn on_execute(env: Env, work: W) {
    // SAFETY: Node passes the data that `create_async_work` gave it, which holds the addon's function and its data.
    unsafe {
        let Work { execute, data, .. } = *(work as *const Work);
        run(work, |_| std::mem::transmute::<W, extern "C-unwind" fn(Env, W)>(execute)(env, data));
    }
}

unsafe extern "C-unwind" fn on_complete(env: Env, status: W, work: W) {
    // It is still there if it was cancelled.
    works().queued.remove(&work);
    // SAFETY: as above.
    unsafe {
        let Work { complete, data, .. } = *(work as *const Work);
        std::mem::transmute::<W, extern "C-unwind" fn(Env, W, W)>(complete)(env, status, data);
    }
}

unsafe extern "C-unwind" fn on_uv_work(request: W) {
    run(request, |function| {
        // SAFETY: `uv_queue_work` noted the addon's function for this request.
        unsafe { std::mem::transmute::<W, Option<extern "C-unwind" fn(W)>>(function) }.map_or((), |work| work(request))
    });
}
