//! Counts leaks: blocks and handles that nothing points to, from a site that has lost some in many calls or workers.
//! What is lost only once, as a library starts, is no such leak. Nor is a cache, whose blocks can still be reached.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::arena::{Slot, Step};
use crate::protocol::{Event, Leak, Leaked, Part, Per};
use crate::stacks::{self, Quick};
use crate::{guard, modules, reachable, report, script, thread};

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
    /// The JavaScript stacks of some calls, by thread and call.
    scripts: HashMap<(i32, u32), u32, Quick>,
    has_overflowed: bool,
}

pub fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: Mutex<Ledger> = Mutex::new(Ledger {
        handles: HashMap::with_hasher(Quick::new()),
        ended: Vec::new(),
        last_end: 0,
        scripts: HashMap::with_hasher(Quick::new()),
        has_overflowed: false,
    });
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline]
pub fn call() -> u32 {
    CALL.load(Relaxed)
}

/// Threads may miss each other's counts, which only makes two calls look like one.
#[inline]
pub fn addon_called(may_enter_v8: bool) {
    /// The first so many calls have their JavaScript stacks taken, and then ever fewer.
    const SAMPLES: u64 = 32;
    if are_calls_marked() {
        return;
    }
    let call = call().wrapping_add(1);
    CALL.store(call, Relaxed);
    let draw = u64::from(call).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    if may_enter_v8 && draw * u64::from(call) < SAMPLES << 32 {
        let script = script::current();
        ledger().scripts.insert((thread::id(), call), script);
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
    let mut ledger = ledger();
    if ledger.handles.len() < MOST_HANDLES {
        ledger.handles.insert(!handle, Handle { what, made, call: call() });
    } else {
        ledger.has_overflowed = true;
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
    /// The threads that are known to live, whose earlier calls count too.
    living: Vec<i32>,
    fewest_calls: usize,
    ended: HashSet<i32>,
}

impl Rule {
    /// What a worker's end has left behind is not held against the calls that made it.
    fn leak_in(&self, items: &[Item]) -> Option<(Per, Vec<Item>)> {
        if items.len() < FEWEST_WORKERS {
            return None;
        }
        let is_recent = |item: &Item| item.call >= self.first_call || self.living.contains(&item.made.tid);
        let recent: Vec<Item> = items.iter().copied().filter(is_recent).collect();
        if times(Per::Call, &recent) >= self.fewest_calls {
            return Some((Per::Call, recent));
        }
        let left: Vec<Item> = items.iter().copied().filter(|item| self.ended.contains(&item.made.tid)).collect();
        let workers = times(Per::Worker, &left);
        let is_by_calls = times(Per::Call, &left) > 2 * workers;
        (workers >= FEWEST_WORKERS.max(self.ended.len() / 2) && !is_by_calls).then_some((Per::Worker, left))
    }
}

/// How many calls or workers made the items.
fn times(per: Per, items: &[Item]) -> usize {
    let key = |item: &Item| if per == Per::Call { item.call } else { item.made.tid as u32 };
    items.iter().map(key).collect::<HashSet<_, Quick>>().len()
}

/// Call it while this thread's environment is still whole. What is left after that, nobody needs to free.
pub fn count() {
    let leaks = match find() {
        Ok(leaks) => leaks,
        Err(error) => return report::unchecked(Part::Leaks, error),
    };
    if leaks.is_empty() && ledger().has_overflowed {
        report::unchecked(Part::Leaks, format!("addons held more than {MOST_HANDLES} handles at once"));
    }
    let bytes = |items: &[Item]| items.iter().map(|item| item.bytes).sum::<usize>();
    for ((what, per, _), sites) in leaks {
        let Some(lead) = sites.iter().max_by_key(|items| (bytes(items), items.len(), Reverse(items[0].made.stack)))
        else {
            continue;
        };
        let longest = lead.iter().map(|item| item.made).max_by_key(|made| stacks::kept().frames(made.stack).len());
        let script = commonest_script(lead);
        let Some(made) = longest.and_then(|made| report::described(made, script)) else { continue };
        let items = sites.concat();
        let (times, count) = (times(per, &items) as u32, items.len() as u32);
        report::write(Event::Leak(Leak { what, per, times, count, bytes: bytes(&items), made }));
    }
}

fn commonest_script(items: &[Item]) -> u32 {
    let (ledger, mut counts) = (ledger(), BTreeMap::<u32, u32>::new());
    for &script in items.iter().filter_map(|item| ledger.scripts.get(&(item.made.tid, item.call))) {
        *counts.entry(script).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(script, _)| script)
}

/// The items of each site that leaks, by their kind and the number of their addon's file.
type Found = HashMap<(Leaked, Per, u64), Vec<Vec<Item>>, Quick>;

fn find() -> std::io::Result<Found> {
    let (files, main) = (&modules::known().files, std::process::id() as i32);
    // In the order in which a fork takes them. No thread allocates or frees a guarded block meanwhile.
    let (ledger, kept, guard) = (ledger(), stacks::kept(), guard::lock());
    let marked = (call() + 1).saturating_sub(ledger.last_end) as usize;
    let rule = Rule {
        first_call: ledger.last_end,
        living: if are_calls_marked() { Vec::new() } else { vec![main, thread::id()] },
        fewest_calls: if are_calls_marked() { FEWEST_MARKED.max(marked / 2) } else { FEWEST_CALLS },
        // A worker that counted these would only repeat what the main thread finds.
        ended: ledger.ended.iter().copied().filter(|_| thread::id() == main).collect(),
    };
    let mut sites: HashMap<(Leaked, (u64, u64)), Vec<Item>, Quick> = HashMap::default();
    let mut add = |what, item: Item| sites.entry((what, kept.site(item.made.stack, files))).or_default().push(item);
    for (slot, block) in guard.arena.live().filter(|(_, block)| !block.origin.is_buffer) {
        let (made, call) = (block.origin.made, block.origin.call);
        add(Leaked::Memory, Item { thing: Thing::Block(slot), bytes: block.size as usize, made, call });
    }
    for (&inverted, &Handle { what, made, call }) in &ledger.handles {
        add(what, Item { thing: Thing::Handle(inverted), bytes: 0, made, call });
    }
    // Searching all memory takes a while, and is seldom needed.
    sites.retain(|_, items| rule.leak_in(items).is_some());
    let mut found = Found::default();
    if sites.is_empty() {
        return Ok(found);
    }
    let handles: Vec<_> = ledger.handles.iter().map(|(&inverted, handle)| (inverted, handle.what)).collect();
    let reached = reachable::search(&guard.arena, &handles)?;
    for ((what, (_, addon)), mut items) in sites {
        items.retain(|item| !reached.contains(&item.thing));
        if let Some((per, items)) = rule.leak_in(&items) {
            found.entry((what, per, addon)).or_default().push(items);
        }
    }
    Ok(found)
}
