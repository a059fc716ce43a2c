//! Collects garbage at the worst moments: just after an addon has taken a Buffer's address or wrapped an object, and
//! before its async work starts. They are V8's ordinary collections, so they free nothing that is still held.
//!
//! An idle handle, which does not keep the event loop alive, collects and then waits for the finalizers' turns.

use std::cell::Cell;
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::*};
use std::time::{Duration, Instant};

use crate::node::{self, Api, Engine, Env};
use crate::protocol::Part;
use crate::{endings, guard, leaks, report, script, thread};

/// Node runs finalizers in the turn after a collection, and they may free more in the next.
const TURNS: u32 = 3;
/// By `Urgency`, a thread may spend this long on collections, and this share of its processor time.
const ALLOWED: [(Duration, f64); 2] = [(Duration::from_millis(50), 0.1), (Duration::from_millis(1500), 0.3)];
/// The thread that is to collect may be waiting for the very work that is held. Collecting does not count.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_TIMEOUTS: u32 = 2;

static IS_ON: AtomicBool = AtomicBool::new(false);
static TIMEOUTS: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
struct Progress {
    finished: AtomicU64,
    is_collecting: AtomicBool,
}

/// One for each thread that runs JavaScript.
#[repr(C)]
struct Collector {
    /// Room for a `uv_idle_t`, which has 120 bytes. It comes first, so the handle's address is the collector's.
    idle: [Cell<usize>; 32],
    api: &'static Api,
    progress: Arc<Progress>,
    started: Cell<u64>,
    wanted: Cell<Option<Urgency>>,
    turns_left: Cell<u32>,
    spent: [Cell<Duration>; 2],
    cleanup: Cell<usize>,
}

thread_local!(static COLLECTOR: Cell<*const Collector> = const { Cell::new(null()) });

/// Async work waits on this before it starts.
pub struct Hold {
    progress: Arc<Progress>,
    until: u64,
}

pub fn start() {
    if node::engine().is_none() {
        return report::unchecked(Part::Collections, "this Node lacks a function of V8 that they need");
    }
    IS_ON.store(std::env::var_os("ISOMATRIX_HEAP_COLLECTIONS").is_none_or(|value| value != "0"), Relaxed);
}

pub fn thread_started(api: &'static Api, env: Env) {
    let collector = Box::into_raw(Box::new(Collector {
        idle: Default::default(),
        api,
        progress: Arc::default(),
        started: Cell::new(0),
        wanted: Cell::new(None),
        turns_left: Cell::new(0),
        spent: Default::default(),
        cleanup: Cell::new(0),
    }));
    let mut event_loop = 0;
    // SAFETY: `env` is that of the load in progress, and the handle stays where it is until it has been closed.
    unsafe {
        (api.get_loop)(env, &mut event_loop);
        (api.idle_init)(event_loop, collector as usize);
        (api.unref)(collector as usize);
        (api.add_cleanup)(env, thread_ending, collector as usize, 0);
    }
    COLLECTOR.set(collector);
}

pub fn has_started_here() -> bool {
    !COLLECTOR.get().is_null()
}

extern "C" fn thread_ending(cleanup: usize, handle: usize) {
    extern "C" fn closed(handle: usize) {
        // SAFETY: libuv has done with the handle, which is the box that `thread_started` made.
        unsafe {
            let collector = Box::from_raw(handle as *mut Collector);
            (collector.api.remove_cleanup)(collector.cleanup.get());
        }
    }
    stop_here();
    COLLECTOR.set(null());
    endings::thread_ended();
    script::thread_ended();
    leaks::thread_ended();
    // SAFETY: the collector lives until `closed`.
    unsafe {
        let collector = &*(handle as *const Collector);
        collector.cleanup.set(cleanup);
        (collector.api.close)(handle, closed);
    }
}

/// This thread is about to end, so no work must wait for it.
pub fn stop_here() {
    if let Some(collector) = here() {
        collector.progress.finished.store(u64::MAX, Release);
    }
    thread::IS_FINALIZING.set(false);
}

fn here() -> Option<&'static Collector> {
    // SAFETY: the pointer is cleared before the collector is freed, in a later callback on this thread.
    unsafe { COLLECTOR.get().as_ref() }.filter(|one| one.progress.finished.load(Relaxed) != u64::MAX)
}

/// Whether a site's `count`th call is one to collect after.
pub fn is_due(count: u32) -> bool {
    count <= 4 || count.is_power_of_two()
}

/// Most faults show in a place's first call, so repeats must not use up the time for those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Repeat,
    First,
}

impl Urgency {
    pub fn of(is_first: bool) -> Self {
        if is_first { Self::First } else { Self::Repeat }
    }
}

pub fn collect_before_work(urgency: Urgency) -> Option<Hold> {
    collect_soon(urgency).filter(|_| TIMEOUTS.load(Relaxed) < MOST_TIMEOUTS)
}

pub fn collect_soon(urgency: Urgency) -> Option<Hold> {
    static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);
    let collector = here().filter(|_| IS_ON.load(Relaxed))?;
    let (least, share) = ALLOWED[urgency as usize];
    if collector.spent[urgency as usize].get() > least + processor_time().mul_f64(share) {
        if urgency == Urgency::First && !HAS_RUN_OUT.swap(true, Relaxed) {
            report::unchecked(Part::Collections, "they had used up their share of the time");
        }
        return None;
    }
    collector.wanted.set(collector.wanted.get().max(Some(urgency)));
    // SAFETY: the handle is this thread's, and is open. Starting it twice does nothing.
    unsafe { (collector.api.idle_start)(COLLECTOR.get() as usize, turn) };
    Some(Hold { progress: collector.progress.clone(), until: collector.started.get() + 1 })
}

extern "C" fn turn(handle: usize) {
    // SAFETY: the handle is open, so its collector lives.
    let collector = unsafe { &*(handle as *const Collector) };
    if collector.turns_left.get() > 0 {
        collector.turns_left.set(collector.turns_left.get() - 1);
        if collector.turns_left.get() == 0 {
            thread::IS_FINALIZING.set(false);
            collector.progress.finished.fetch_max(collector.started.get(), Release);
        }
    } else if let (Some(urgency), Some(engine), Some(_)) = (collector.wanted.take(), node::engine(), here()) {
        collector.collect(engine, urgency);
    } else {
        // SAFETY: as above.
        unsafe { (collector.api.idle_stop)(handle) };
    }
}

impl Collector {
    fn collect(&self, engine: &Engine, urgency: Urgency) {
        const NONE: i32 = 0;
        const CRITICAL: i32 = 2;
        let before = processor_time();
        self.started.set(self.started.get() + 1);
        self.turns_left.set(TURNS);
        self.progress.is_collecting.store(true, Relaxed);
        thread::IS_FINALIZING.set(true);
        // SAFETY: the isolate is this thread's, and is between callbacks of its event loop.
        unsafe {
            (engine.memory_pressure)((engine.current)(), CRITICAL);
            (engine.memory_pressure)((engine.current)(), NONE);
        }
        // The process may be killed before its last check.
        guard::check_all();
        self.progress.is_collecting.store(false, Relaxed);
        let spent = &self.spent[urgency as usize];
        spent.set(spent.get() + (processor_time() - before));
    }
}

/// This thread's. A busy machine must not use up the time for collections.
fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl Hold {
    /// It polls, so that there is no lock for a fork to find held.
    pub fn wait(self) {
        let mut since = Instant::now();
        while self.progress.finished.load(Acquire) < self.until {
            if self.progress.is_collecting.load(Relaxed) {
                since = Instant::now();
            } else if since.elapsed() > PATIENCE {
                if TIMEOUTS.fetch_add(1, Relaxed) + 1 == MOST_TIMEOUTS {
                    report::unchecked(Part::Collections, "the thread that had queued async work stayed busy");
                }
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
