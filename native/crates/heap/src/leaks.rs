//! Counts leaks: blocks and handles that nothing points to, from a site that has lost some in many calls or workers.
//! What is lost only once, as a library starts, is no such leak. Nor is a cache, whose blocks can still be reached.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::arena::{Slot, Step};
use crate::protocol::{Event, Leak, Leaked, Part, Per};
use crate::stacks::{self, Quick};
use crate::{guard, reachable, report, thread};

/// A site must lose something in so many of an addon's calls. A package may make dozens as it loads.
const FEWEST_CALLS: usize = 100;
/// Or in half of a workload's calls, if those are marked, and in so many at least.
const FEWEST_MARKED: usize = 8;
const FEWEST_WORKERS: usize = 4;
const MOST_HANDLES: usize = 100_000;

static CALL: AtomicU32 = AtomicU32::new(0);
static ARE_MARKED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
struct Handle {
    what: Leaked,
    made: Step,
    call: u32,
}

pub struct Ledger {
    /// By their inverted addresses, so that these are not taken for pointers to them.
    handles: HashMap<usize, Handle, Quick>,
    /// Each thread that ran JavaScript and has ended, and the call at which the last did.
    ended: Vec<i32>,
    last_end: u32,
}

pub fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: Mutex<Ledger> =
        Mutex::new(Ledger { handles: HashMap::with_hasher(Quick::new()), ended: Vec::new(), last_end: 0 });
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn call() -> u32 {
    CALL.load(Relaxed)
}

/// Threads may miss each other's counts, which only makes two calls look like one.
#[inline]
pub fn addon_called() {
    if !are_calls_marked() {
        CALL.store(call().wrapping_add(1), Relaxed);
    }
}

/// From now on a call is one of the workload's, however often that enters an addon.
pub fn mark_call() {
    if !ARE_MARKED.swap(true, Relaxed) {
        ledger().last_end = call() + 1;
    }
    CALL.fetch_add(1, Relaxed);
}

#[inline]
pub fn are_calls_marked() -> bool {
    ARE_MARKED.load(Relaxed)
}

pub fn made(handle: usize, what: Leaked, made: Step) {
    let handles = &mut ledger().handles;
    if handles.len() < MOST_HANDLES {
        handles.insert(!handle, Handle { what, made, call: call() });
    }
}

pub fn deleted(handle: usize) {
    ledger().handles.remove(&!handle);
}

/// Node frees a thread's handles with it.
pub fn thread_ended() {
    let (mut ledger, tid) = (ledger(), thread::id());
    ledger.handles.retain(|_, handle| handle.made.tid != tid);
    ledger.ended.push(tid);
    ledger.last_end = call() + 1;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thing {
    Block(Slot),
    /// By its inverted address.
    Handle(usize),
}

#[derive(Clone, Copy)]
struct Item {
    thing: Thing,
    bytes: usize,
    made: Step,
    call: u32,
}

/// When a thread's items count as a leak.
struct Rule {
    first_call: u32,
    fewest_calls: usize,
    ended: HashSet<i32>,
}

impl Rule {
    /// What a worker's end has left behind is not held against the calls that made it.
    fn leak_in(&self, items: &[Item]) -> Option<(Per, usize, Vec<Item>)> {
        let distinct =
            |items: &[Item], key: fn(&Item) -> u32| items.iter().map(key).collect::<HashSet<_, Quick>>().len();
        let recent: Vec<Item> = items.iter().copied().filter(|item| item.call >= self.first_call).collect();
        let calls = distinct(&recent, |item| item.call);
        if calls >= self.fewest_calls {
            return Some((Per::Call, calls, recent));
        }
        let left: Vec<Item> = items.iter().copied().filter(|item| self.ended.contains(&item.made.tid)).collect();
        let workers = distinct(&left, |item| item.made.tid as u32);
        let is_by_calls = distinct(&left, |item| item.call) > 2 * workers;
        (workers >= FEWEST_WORKERS.max(self.ended.len() / 2) && !is_by_calls).then_some((Per::Worker, workers, left))
    }
}

/// Call it while this thread's environment is still whole. What is left after that, nobody needs to free.
pub fn count() {
    let leaks = match find() {
        Ok(leaks) => leaks,
        Err(error) => return report::unchecked(Part::Leaks, error),
    };
    for (what, per, times, items) in leaks {
        let longest = items.iter().map(|item| item.made).max_by_key(|made| stacks::kept().frames(made.stack).len());
        let Some(made) = longest.and_then(|made| report::described(made, 0)) else { continue };
        let (count, bytes) = (items.len() as u32, items.iter().map(|item| item.bytes).sum());
        report::write(Event::Leak(Leak { what, per, times: times as u32, count, bytes, made }));
    }
    report::write(Event::Counted);
}

type Found = (Leaked, Per, usize, Vec<Item>);

fn find() -> std::io::Result<Vec<Found>> {
    // In the order in which a fork takes them. No thread allocates or frees a guarded block meanwhile.
    let (ledger, kept, guard) = (ledger(), stacks::kept(), guard::lock());
    let marked = (call() + 1).saturating_sub(ledger.last_end) as usize;
    let rule = Rule {
        first_call: ledger.last_end,
        fewest_calls: if are_calls_marked() { FEWEST_MARKED.max(marked / 2) } else { FEWEST_CALLS },
        // A worker that counted these would only repeat what the main thread finds.
        ended: ledger.ended.iter().copied().filter(|_| thread::id() as u32 == std::process::id()).collect(),
    };
    let mut sites: HashMap<(Leaked, u64), Vec<Item>> = HashMap::new();
    let mut add = |what, item: Item| sites.entry((what, kept.site(item.made.stack))).or_default().push(item);
    for (slot, block) in guard.arena.live().filter(|(_, block)| !block.origin.is_buffer) {
        let (made, call) = (block.origin.made, block.origin.call);
        add(Leaked::Memory, Item { thing: Thing::Block(slot), bytes: block.size as usize, made, call });
    }
    for (&inverted, &Handle { what, made, call }) in &ledger.handles {
        add(what, Item { thing: Thing::Handle(inverted), bytes: 0, made, call });
    }
    // Searching all memory takes a while, and is seldom needed.
    sites.retain(|_, items| rule.leak_in(items).is_some());
    if sites.is_empty() {
        return Ok(Vec::new());
    }
    let reached = reachable::search(&guard.arena, ledger.handles.keys().copied().collect())?;
    let lost = |((what, _), mut items): ((Leaked, u64), Vec<Item>)| {
        items.retain(|item| !reached.contains(&item.thing));
        rule.leak_in(&items).map(|(per, times, items)| (what, per, times, items))
    };
    Ok(sites.into_iter().filter_map(lost).collect())
}
