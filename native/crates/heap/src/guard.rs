//! The process's one arena, and the choice of the blocks that get pages of their own.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::*};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;
use std::{fs, io};

use crate::arena::{ALIGNMENT, Arena, LARGEST_SHARED, Origin, Placement, Step};
use crate::processor::Frame;
use crate::protocol::Access;
use crate::stacks::{self, LONG, SHORT, Stack, Wanted};
use crate::{leaks, modules, report, thread};

/// Each takes a page of memory at least.
const MOST_PAGED: usize = 12_000;
/// A site's first blocks all get pages. Its kth then does with the probability `LATER / k`.
const FIRST: u32 = 16;
const LATER: u64 = 4;
/// A site's very first blocks have an allowance of their own, which busier sites cannot use up.
const VERY_FIRST: u32 = 3;
/// Buffers get so many more pages once an addon has loaded, and once it has taken a Buffer at a moment of note.
pub const AFTER_LOAD: u32 = 1024;
pub const AFTER_TAKING: u32 = 32;

pub struct Guard {
    pub arena: Arena,
    very_first: Allowance,
    later: Allowance,
    buffers: Allowance,
}

/// Pages cost some 20 µs a block. So many blocks get them at once, and `EACH_SECOND` more each second.
struct Allowance {
    most: f64,
    left: f64,
    since: Instant,
}

const EACH_SECOND: f64 = 1024.0;
/// A block counts once more for each so many of its bytes, since each of its pages must be faulted in.
const BYTES_PER_BLOCK: f64 = 16384.0;

static EXPECTED: AtomicU32 = AtomicU32::new(0);
static GUARD: OnceLock<Mutex<Guard>> = OnceLock::new();
static START: AtomicUsize = AtomicUsize::new(0);
static LENGTH: AtomicUsize = AtomicUsize::new(0);

pub fn start() -> io::Result<()> {
    // V8 dies if the process runs out of mappings, so most of them are left to it.
    let mappings = fs::read_to_string("/proc/sys/vm/max_map_count").ok().and_then(|text| text.trim().parse().ok());
    let arena = Arena::reserve(MOST_PAGED.min(mappings.unwrap_or(65_530) / 5))?;
    let range = arena.range();
    let [very_first, later, buffers] =
        [4096.0, 512.0, 1024.0].map(|most| Allowance { most, left: most, since: Instant::now() });
    GUARD.get_or_init(|| Mutex::new(Guard { arena, very_first, later, buffers }));
    START.store(range.start, Release);
    LENGTH.store(range.len(), Release);
    Ok(())
}

#[inline(always)]
pub fn is_on() -> bool {
    LENGTH.load(Acquire) != 0
}

#[inline(always)]
fn range() -> Range<usize> {
    let length = LENGTH.load(Acquire);
    let start = START.load(Relaxed);
    start..start + length
}

#[inline(always)]
pub fn owns(address: usize) -> bool {
    range().contains(&address)
}

pub fn lock() -> MutexGuard<'static, Guard> {
    GUARD.get().expect("the guard has started").lock().unwrap_or_else(PoisonError::into_inner)
}

impl Allowance {
    fn add(&mut self, blocks: f64) {
        self.left = self.most.min(self.left + blocks);
    }

    fn spend(&mut self, size: usize) -> Placement {
        if self.left < 1.0 {
            let now = Instant::now();
            self.add((now - self.since).as_secs_f64() * EACH_SECOND);
            self.since = now;
        }
        if self.left < 1.0 {
            return Placement::Shared;
        }
        self.left -= 1.0 + size.min(LARGEST_SHARED) as f64 / BYTES_PER_BLOCK;
        Placement::GuardAfter
    }
}

/// None if the caller is not working for an addon, or if there is no room.
pub fn allocate(size: usize, alignment: usize, caller: Frame) -> Option<usize> {
    let stack = Stack::take(caller, SHORT, Wanted::ForAddon);
    if !stack.has_addon {
        return None;
    }
    let (mut number, count) = stacks::kept().add(&stack);
    let draw = (u64::from(number) << 32 | u64::from(count)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    let is_chosen = count <= FIRST || draw * u64::from(count) < LATER << 32;
    if is_chosen {
        number = stacks::kept().add(&Stack::take(caller, LONG, Wanted::Any)).0;
    }
    let origin = Origin { made: thread::step(number), is_buffer: false, call: leaks::call() };
    let guard = &mut *lock();
    let allowance = if count <= VERY_FIRST { &mut guard.very_first } else { &mut guard.later };
    let placement = match if is_chosen { allowance.spend(size) } else { Placement::Shared } {
        // Only reading before a block needs the guard in front, so few have it there.
        Placement::GuardAfter if count & 3 == 3 => Placement::GuardBefore,
        placement => placement,
    };
    guard.arena.allocate(size, alignment, placement, origin)
}

/// All Buffers come from a few native stacks, so those say nothing about which to choose.
pub fn allocate_buffer(size: usize) -> Option<usize> {
    let origin = Origin { made: thread::step(0), is_buffer: true, call: 0 };
    // An addon that has allocated nothing yet is found here.
    modules::refreshed();
    let guard = &mut *lock();
    guard.buffers.add(EXPECTED.swap(0, Relaxed).into());
    let placement = guard.buffers.spend(size);
    guard.arena.allocate(size, ALIGNMENT, placement, origin)
}

/// The next Buffers may be for an addon, so they get pages even if a test runner's have used up the allowance.
pub fn expect_buffers(count: u32) {
    EXPECTED.fetch_max(count, Relaxed);
}

pub fn free(address: usize, caller: Frame) {
    let is_rare = Arena::is_paged(&range(), address) || thread::IS_FINALIZING.get();
    let stack = Stack::take(caller, if is_rare { LONG } else { SHORT }, Wanted::Any);
    let freed = thread::step(stacks::kept().add(&stack).0);
    let result = lock().arena.free(address, freed);
    if let Err(damage) = result {
        report::abort(damage, Access::Free, caller);
    }
}

/// The size of a block that is about to be moved.
pub fn size_to_move(address: usize, caller: Frame) -> usize {
    let found = lock().arena.to_be_freed(address);
    found.unwrap_or_else(|damage| report::abort(damage, Access::Free, caller)).1.size as usize
}

pub fn note_taken(address: usize, taken: Step, script: u32) {
    lock().arena.note_taken(address, taken, script);
}

/// Looks for damage that has made no fault.
pub fn check_all() {
    let result = lock().arena.check_all();
    if let Err(damage) = result {
        report::abort(damage, Access::Write, Frame::here());
    }
}
