//! Follows each async call from the JavaScript that made it to its end.

use std::cell::Cell;
use std::collections::{HashMap, HashSet, VecDeque, hash_map::Entry};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::file::{self, ORIGINS, THREADS};
use super::js_stack::{JsStack, Positions, Script};
use crate::api::{Api, OK, Role, Status};
use crate::call::{Call, Callback};
use crate::fork::Guards;
use crate::protocol::{CallKind, CallRecord};
use crate::{log, place};

/// Stacks that prove to be known already may take this long, and one part in `SHARE` of the time since the first.
const ALLOWANCE: Duration = Duration::from_millis(2);
const SHARE: u32 = 100;
/// The last numbers are kept for origins without a stack, so that an addon can always be named.
const SPARE: usize = 256;

/// The numbers of the two kinds of `CallRecord`. An origin of 0 is none.
pub type Origin = u32;
pub type Caller = u32;
/// One of an addon's callbacks, and the data that it gets. Node tells a callback no more of its work.
pub type Task = (usize, usize);

#[derive(Clone, Copy)]
struct Work {
    origin: Origin,
    execute: Task,
    complete: Task,
}

#[derive(Default)]
struct Calls {
    callers: HashMap<Positions, Caller>,
    origins: HashMap<(usize, Option<Caller>), Origin>,
    /// The scripts whose source maps are in the file.
    scripts: HashSet<Script>,
    started: Option<Instant>,
    wasted: Duration,
    /// By handle.
    created: HashMap<usize, Work>,
    promises: HashMap<usize, Origin>,
    /// Work that waits for this callback, oldest first.
    queued: HashMap<Task, VecDeque<Work>>,
}

static CALLS: LazyLock<Mutex<Calls>> = LazyLock::new(Mutex::default);

thread_local! {
    /// This thread's id and its row in the table, once it has needed them.
    static THREAD: Cell<Option<(i32, usize)>> = const { Cell::new(None) };
    /// The work that this thread is running. A callback may run the event loop, and then only the inner one is known.
    static RUNNING: Cell<Option<Work>> = const { Cell::new(None) };
}

fn calls() -> MutexGuard<'static, Calls> {
    CALLS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(calls()));
}

/// Work is noted before Node gets it, since the pool may start it at once.
#[inline]
pub fn before(call: &Call) {
    if call.api() == Api::napi_queue_async_work && file::has_folder() {
        let work = calls().created.get(&call.arguments[1]).copied();
        work.inspect(|work| queue(work.origin, work.execute, work.complete));
    }
}

#[inline]
pub fn after(call: &Call, status: Status) {
    if !super::NEEDS.contains(&call.api()) || !file::has_folder() {
        return;
    }
    // SAFETY: only used for an argument through which the call has just written a handle.
    let output = |index: usize| unsafe { *(call.arguments[index] as *const usize) };
    match (call.api(), *call.arguments) {
        (Api::napi_create_async_work, [_, _, _, execute, complete, data, ..]) if status == OK => {
            // SAFETY: the call has just made JavaScript objects.
            let origin = origin_of(CallKind::Work, execute, unsafe { caller_here() });
            calls().created.insert(output(6), Work { origin, execute: (execute, data), complete: (complete, data) });
        }
        (Api::napi_create_promise, _) if status == OK => {
            // SAFETY: as above.
            let origin = origin_of(CallKind::Promise, call.caller, unsafe { caller_here() });
            count(origin, 1);
            let forgotten = calls().promises.insert(output(1), origin);
            count(forgotten.unwrap_or(0), -1);
        }
        (Api::napi_delete_async_work, [_, work, ..]) => drop(calls().created.remove(&work)),
        (Api::napi_resolve_deferred | Api::napi_reject_deferred, [_, deferred, ..]) => {
            let origin = calls().promises.remove(&deferred);
            count(origin.unwrap_or(0), -1);
        }
        _ => {}
    }
}

#[inline]
pub fn entering(callback: &Callback) {
    match (callback.role, *callback.arguments) {
        (Role::Execute, [_, data, ..]) | (Role::Complete, [_, _, data, ..]) => begin((callback.address, data)),
        _ => {}
    }
}

#[inline]
pub fn left(callback: &Callback) {
    if matches!(callback.role, Role::Execute | Role::Complete) {
        end(callback.role == Role::Complete);
    }
}

pub fn queue(origin: Origin, execute: Task, complete: Task) {
    count(origin, 1);
    let mut calls = calls();
    for task in [execute, complete].into_iter().filter(|(callback, _)| *callback != 0) {
        calls.queued.entry(task).or_default().push_back(Work { origin, execute, complete });
    }
}

/// This thread is about to run one of the two callbacks of some work.
pub fn begin(task: Task) {
    if !file::has_folder() {
        return;
    }
    let mut calls = calls();
    let work = calls.take(task);
    // Work that was cancelled is completed without having been executed.
    if let Some(work) = work.filter(|work| work.complete == task)
        && !calls.queued.contains_key(&task)
        && calls.queued.get(&work.execute).and_then(VecDeque::front).is_some_and(|next| next.complete == task)
    {
        calls.take(work.execute);
    }
    drop(calls);
    run(work);
}

pub fn end(was_complete: bool) {
    let finished = RUNNING.get().filter(|work| was_complete || work.complete.0 == 0);
    count(finished.map_or(0, |work| work.origin), -1);
    run(None);
}

/// The JavaScript that is calling an addon on this thread. None if there is no time or room to look.
///
/// # Safety
/// As for `JsStack::take`.
pub unsafe fn caller_here() -> Option<Caller> {
    let now = Instant::now();
    if !calls().may_look(now) {
        return None;
    }
    // SAFETY: the caller vouches for it. No lock is held, since a garbage collection may run an addon's finalizer.
    let stack = unsafe { JsStack::take(thread().0) }?;
    let positions = stack.positions();
    let known = calls().callers.get(&positions).copied();
    if known.is_some() {
        calls().wasted += now.elapsed();
        return known;
    }
    file::table()?;
    let frames = stack.describe(|script| calls().scripts.insert(script));
    let mut calls = calls();
    let number = calls.callers.len() as Caller;
    calls.callers.insert(positions, number);
    file::append(&CallRecord::Caller { number, frames });
    Some(number)
}

/// `address` is in the addon.
pub fn origin_of(kind: CallKind, address: usize, caller: Option<Caller>) -> Origin {
    if let Some(&known) = calls().origins.get(&(address, caller)) {
        return known;
    }
    let Some((_, place)) = file::table().zip(place::describe(address)) else { return 0 };
    let mut calls = calls();
    let number = calls.origins.len() as Origin + 1;
    match calls.origins.entry((address, caller)) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(_) if number as usize >= ORIGINS => 0,
        Entry::Vacant(new) => {
            file::append(&CallRecord::Origin { number, kind, place, caller });
            *new.insert(number)
        }
    }
}

impl Calls {
    fn may_look(&mut self, now: Instant) -> bool {
        let elapsed = now.duration_since(*self.started.get_or_insert(now));
        self.origins.len().max(self.callers.len()) + SPARE < ORIGINS && self.wasted < ALLOWANCE + elapsed / SHARE
    }

    fn take(&mut self, task: Task) -> Option<Work> {
        let Entry::Occupied(mut waiting) = self.queued.entry(task) else { return None };
        if waiting.get().len() == 1 { waiting.remove().pop_front() } else { waiting.get_mut().pop_front() }
    }
}

fn count(origin: Origin, change: i32) {
    if let Some(table) = (origin != 0).then(file::table).flatten() {
        table.in_flight[origin as usize].fetch_add(change as u32, Relaxed);
    }
}

fn run(work: Option<Work>) {
    RUNNING.set(work);
    let Some(table) = file::table() else { return };
    let (id, row) = thread();
    table.threads[row][0].store(id as u32, Relaxed);
    table.threads[row][1].store(work.map_or(0, |work| work.origin), Relaxed);
}

/// Rows are handed out in turn. Two threads that come to share one can only lose their entries.
fn thread() -> (i32, usize) {
    static NEXT_ROW: AtomicUsize = AtomicUsize::new(0);
    let known = THREAD.get().unwrap_or_else(|| (log::thread_id(), NEXT_ROW.fetch_add(1, Relaxed) % THREADS));
    THREAD.set(Some(known));
    known
}
