//! Numbers the places from which async calls come, and writes each to the record once.

use std::cell::Cell;
use std::collections::{HashMap, HashSet, hash_map::Entry};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::budget::Budget;
use super::file::{self, ORIGINS};
use super::js_stack::{self, JsStack, Positions, Script};
use super::route::Route;
use crate::protocol::{CallKind, CallRecord};
use crate::{delays::is_stressed, fork::Guards, log, place};

/// The last numbers are kept for origins without a stack, so that an addon can always be named.
const SPARE: usize = 256;
const MOST_STACKS: usize = 4 * ORIGINS;
/// What a stack is taken for is a `CallKind`, or this.
const CAUSES: usize = 2;

/// The numbers of the two kinds of `CallRecord`. An origin of 0 is none.
pub type Origin = u32;
pub type Caller = u32;
type Seen = (Option<Caller>, Arc<Route>);

#[derive(Default)]
struct Known {
    stacks: HashMap<Positions, Seen>,
    callers: Vec<Arc<Route>>,
    origins: HashMap<(usize, Option<Caller>, i32), Origin>,
    /// The scripts whose source maps are in the file.
    scripts: HashSet<Script>,
}

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The call that led to the callback which this thread entered last.
    static CAUSE: Cell<Option<Caller>> = const { Cell::new(None) };
    /// For each purpose.
    static BUDGETS: [Budget; 3] = const { [const { Budget::new() }; 3] };
    /// By kind, the last address that called without a stack, and its origin. A fast loop then takes no lock.
    static LAST: [Cell<(usize, Origin)>; 2] = const { [const { Cell::new((0, 0)) }; 2] };
}

fn known() -> MutexGuard<'static, Known> {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(known()));
}

/// The JavaScript that is calling an addon on this thread. None if there is no time or room to look. If a package is
/// only going on with an earlier call of the user's, it is that call.
///
/// # Safety
/// As for `JsStack::take`.
pub unsafe fn caller_here(kind: CallKind) -> Option<Caller> {
    // SAFETY: the caller vouches for it.
    unsafe { look(kind as usize) }
}

/// As `caller_here`, for code that may run at any time. A destructor, for one, may run within a garbage collection.
pub fn caller_if_any() -> Option<Caller> {
    // SAFETY: V8 opens a handle scope for each call from JavaScript, and no collection is under way.
    js_stack::is_calling().then(|| unsafe { caller_here(CallKind::Work) }).flatten()
}

/// The user's call of a package that is starting something asynchronous on this thread, such as a read or a timer.
///
/// # Safety
/// As for `JsStack::take`.
pub unsafe fn cause_here() -> Option<Caller> {
    // SAFETY: the caller vouches for it.
    unsafe { look(CAUSES) }
}

/// This thread is entering the callback of what `cause_here` gave this for.
pub fn resume(cause: Option<Caller>) {
    CAUSE.set(cause);
}

/// # Safety
/// As for `JsStack::take`.
#[inline]
unsafe fn look(purpose: usize) -> Option<Caller> {
    let now = coarse_time();
    let share = BUDGETS.with(|all| all[purpose].allows(now))?;
    // SAFETY: the caller vouches for it.
    unsafe { take_stack(purpose, now, share) }
}

/// # Safety
/// As for `JsStack::take`.
#[cold]
unsafe fn take_stack(purpose: usize, now: Duration, share: u32) -> Option<Caller> {
    let started = Instant::now();
    // SAFETY: the caller vouches for it. No lock is held, since a garbage collection may run an addon's finalizer.
    let mut stack = unsafe { JsStack::take(file::this_thread().0) }?;
    if purpose == CAUSES {
        // It is the hook that asks.
        stack.drop_innermost();
    }
    let positions = stack.positions();
    let (seen, is_full) = {
        let known = known();
        (known.stacks.get(&positions).cloned(), known.origins.len().max(known.callers.len()) + SPARE >= ORIGINS)
    };
    if seen.is_some() || is_full || purpose == CAUSES {
        BUDGETS.with(|all| all[purpose].pay(now, started.elapsed(), share));
    }
    let (number, route) = match seen {
        Some(seen) => seen,
        None if is_full => {
            tell_of_no_room();
            return None;
        }
        None => add(&stack, positions, purpose)?,
    };
    let continues = |&cause: &Caller| known().callers.get(cause as usize).is_some_and(|one| route.continues(one));
    CAUSE.get().filter(continues).or(number)
}

/// Most stacks that start something asynchronous lead to no addon. They get no number, and take no room in the record.
fn add(stack: &JsStack, positions: Positions, purpose: usize) -> Option<Seen> {
    let route = Arc::new(if is_stressed() { Route::of(&stack.describe(|_| false)) } else { Route::default() });
    if purpose == CAUSES && !route.enters_package() {
        let mut known = known();
        if known.stacks.len() < MOST_STACKS {
            known.stacks.insert(positions, (None, route.clone()));
        }
        return Some((None, route));
    }
    file::table()?;
    let frames = stack.describe(|script| known().scripts.insert(script));
    let mut known = known();
    let number = known.callers.len() as Caller;
    known.callers.push(route.clone());
    known.stacks.insert(positions, (Some(number), route.clone()));
    file::append(&CallRecord::Caller { number, frames });
    Some((Some(number), route))
}

fn tell_of_no_room() {
    static IS_TOLD: AtomicBool = AtomicBool::new(false);
    if is_stressed() && !IS_TOLD.swap(true, Relaxed) {
        log::notice(
            "A process made async calls from too many places, so a later one that nobody awaited could go unnamed.",
        );
    }
}

/// It is right to a few milliseconds, and far quicker to read than the exact time.
pub fn coarse_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// `address` is in the addon.
#[inline]
pub fn origin_of(kind: CallKind, address: usize, caller: Option<Caller>) -> Origin {
    if caller.is_some() {
        return find_or_add(kind, address, caller);
    }
    LAST.with(|all| {
        let last = &all[kind as usize];
        if last.get().0 != address {
            last.set((address, find_or_add(kind, address, None)));
        }
        last.get().1
    })
}

#[cold]
fn find_or_add(kind: CallKind, address: usize, caller: Option<Caller>) -> Origin {
    // One thread's calls must not be taken for another's. A stack is one thread's already.
    let key = (address, caller, if is_stressed() { file::this_thread().0 } else { 0 });
    if let Some(&origin) = known().origins.get(&key) {
        return origin;
    }
    let Some((_, place)) = file::table().zip(place::describe(address)) else { return 0 };
    let mut known = known();
    let number = known.origins.len() as Origin + 1;
    match known.origins.entry(key) {
        Entry::Occupied(added) => *added.get(),
        Entry::Vacant(_) if number as usize >= ORIGINS => 0,
        Entry::Vacant(new) => {
            file::append(&CallRecord::Origin { number, kind, place, caller });
            *new.insert(number)
        }
    }
}
