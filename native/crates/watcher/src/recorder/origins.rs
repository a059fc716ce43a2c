//! Numbers the places from which async calls come, and writes each to the record once.

use std::cell::Cell;
use std::collections::{HashMap, HashSet, hash_map::Entry};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::file::{self, ORIGINS};
use super::js_stack::{JsStack, Positions, Script};
use crate::protocol::{CallKind, CallRecord};
use crate::{fork::Guards, place};

/// On each thread and for each kind of call, stacks that prove to be known may take one part in `SHARE` of the time.
/// The share of the last `SAVED` can be spent at once.
const SHARE: u32 = 200;
const SAVED: Duration = Duration::from_millis(400);
/// The last numbers are kept for origins without a stack, so that an addon can always be named.
const SPARE: usize = 256;

/// The numbers of the two kinds of `CallRecord`. An origin of 0 is none.
pub type Origin = u32;
pub type Caller = u32;

#[derive(Default)]
struct Known {
    callers: HashMap<Positions, Caller>,
    origins: HashMap<(usize, Option<Caller>), Origin>,
    /// The scripts whose source maps are in the file.
    scripts: HashSet<Script>,
}

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

// Each has an entry for each `CallKind`.
thread_local! {
    /// When the stacks that were taken will have been paid for.
    static PAID_AT: [Cell<Duration>; 2] = const { [const { Cell::new(Duration::ZERO) }; 2] };
    /// The last address that called without a stack, and its origin. A fast loop then takes no lock.
    static LAST: [Cell<(usize, Origin)>; 2] = const { [const { Cell::new((0, 0)) }; 2] };
}

fn known() -> MutexGuard<'static, Known> {
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(known()));
}

/// The JavaScript that is calling an addon on this thread. None if there is no time or room to look.
///
/// # Safety
/// As for `JsStack::take`.
pub unsafe fn caller_here(kind: CallKind) -> Option<Caller> {
    let now = coarse_time();
    let paid_at = PAID_AT.with(|all| all[kind as usize].get()).max(now);
    if paid_at > now + SAVED {
        return None;
    }
    let started = Instant::now();
    // SAFETY: the caller vouches for it. No lock is held, since a garbage collection may run an addon's finalizer.
    let stack = unsafe { JsStack::take(file::this_thread().0) }?;
    let positions = stack.positions();
    let (number, is_full) = {
        let known = known();
        (known.callers.get(&positions).copied(), known.origins.len().max(known.callers.len()) + SPARE >= ORIGINS)
    };
    if number.is_some() || is_full {
        // A thread that was kept waiting meanwhile has not spent that time.
        let cost = started.elapsed().min(Duration::from_micros(200));
        PAID_AT.with(|all| all[kind as usize].set(paid_at + cost * SHARE));
        return number;
    }
    file::table()?;
    let frames = stack.describe(|script| known().scripts.insert(script));
    let mut known = known();
    let number = known.callers.len() as Caller;
    known.callers.insert(positions, number);
    file::append(&CallRecord::Caller { number, frames });
    Some(number)
}

/// It is right to a few milliseconds, and far quicker to read than the exact time.
fn coarse_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// `address` is in the addon.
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

fn find_or_add(kind: CallKind, address: usize, caller: Option<Caller>) -> Origin {
    if let Some(&origin) = known().origins.get(&(address, caller)) {
        return origin;
    }
    let Some((_, place)) = file::table().zip(place::describe(address)) else { return 0 };
    let mut known = known();
    let number = known.origins.len() as Origin + 1;
    match known.origins.entry((address, caller)) {
        Entry::Occupied(added) => *added.get(),
        Entry::Vacant(_) if number as usize >= ORIGINS => 0,
        Entry::Vacant(new) => {
            file::append(&CallRecord::Origin { number, kind, place, caller });
            *new.insert(number)
        }
    }
}
