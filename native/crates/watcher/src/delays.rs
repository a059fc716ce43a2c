//! Short delays where an addon's threads meet, so that a narrow race is lost more often. The seed decides each one, from
//! its site and how often that site has been passed. They grow rarer at a busy site, so a tight loop is hardly slowed.

use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::api::{Api, Role};
use crate::call::{Call, Callback};
use crate::recorder::{Redirection, look_up};

/// Every other one of a site's first passes is delayed. After those, the chance falls with the count.
const FIRST_PASSES: u64 = 64;
const SHORT_MICROS: u64 = 500;
const LONG_MICROS: u64 = 10_000;
const ONE_LONG_IN: u64 = 16;
const COUNTERS: usize = 256;

static SEED: OnceLock<u64> = OnceLock::new();
static PASSES: [AtomicU64; COUNTERS] = [const { AtomicU64::new(0) }; COUNTERS];

#[derive(Clone, Copy)]
enum Point {
    Queued,
    Working,
    Worked,
    Signalling,
    Signalled,
    Unlocked,
    ThreadStarted,
}

pub fn installing() {
    if let Some(seed) = std::env::var("ISOMATRIX_STRESS").ok().and_then(|text| text.parse().ok()) {
        SEED.get_or_init(|| seed);
    }
}

/// Whether this process runs under `--stress`.
#[inline]
pub fn is_stressed() -> bool {
    SEED.get().is_some()
}

#[inline]
pub fn before(call: &Call) {
    if matches!(call.api(), Api::napi_call_threadsafe_function | Api::napi_release_threadsafe_function) {
        pass(Point::Signalling, call.caller);
    }
}

#[inline]
pub fn after(call: &Call) {
    match call.api() {
        Api::napi_queue_async_work => pass(Point::Queued, call.caller),
        Api::napi_call_threadsafe_function => pass(Point::Signalled, call.caller),
        _ => {}
    }
}

#[inline]
pub fn entering(callback: &Callback) {
    if callback.role == Role::Execute {
        work_starting(callback.address);
    }
}

#[inline]
pub fn left(callback: &Callback) {
    if callback.role == Role::Execute {
        pass(Point::Worked, callback.address);
    }
}

pub fn work_starting(function: usize) {
    pass(Point::Working, function);
}

fn pass(point: Point, address: usize) {
    let Some(&seed) = SEED.get() else { return };
    // Only an address's place within its page is the same in every run.
    let site = mix((point as u64) << 12 | address as u64 & 0xfff);
    let count = PASSES[site as usize % COUNTERS].fetch_add(1, Relaxed);
    let draw = mix(mix(seed ^ site).wrapping_add(count));
    if draw % count.max(FIRST_PASSES) >= FIRST_PASSES / 2 {
        return;
    }
    let length = mix(draw);
    let most = if (length >> 32).is_multiple_of(ONE_LONG_IN) { LONG_MICROS } else { SHORT_MICROS };
    // SAFETY: it is this thread's `errno`, which the addon may be about to read.
    let (errno, kept) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    std::thread::sleep(Duration::from_micros(length % most));
    // SAFETY: as above.
    unsafe { *errno = kept };
}

/// SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// None of these waits, so no stack of a hang has a frame of ours in it.
const IMPORTS: [(&CStr, Point); 3] = [
    (c"pthread_mutex_unlock", Point::Unlocked),
    (c"uv_async_send", Point::Signalled),
    (c"pthread_create", Point::ThreadStarted),
];
static REAL: OnceLock<[usize; 3]> = OnceLock::new();

fn real() -> &'static [usize; 3] {
    REAL.get_or_init(|| IMPORTS.map(|(name, _)| look_up(name)))
}

/// The imports of an addon after which it may be delayed.
pub fn functions() -> Vec<Redirection> {
    let ours = [then_delay::<0> as *const (), then_delay::<1> as *const (), then_delay::<2> as *const ()];
    let redirection =
        |index: usize| Redirection { name: IMPORTS[index].0, real: real()[index], ours: ours[index] as usize };
    if is_stressed() { (0..IMPORTS.len()).map(redirection).collect() } else { Vec::new() }
}

extern "C" fn then_delay<const INDEX: usize>(a: usize, b: usize, c: usize, d: usize) -> c_int {
    type Import = extern "C" fn(usize, usize, usize, usize) -> c_int;
    // SAFETY: it is the function that the addon meant, which takes up to four pointers and ignores further arguments.
    let result = unsafe { transmute::<usize, Import>(real()[INDEX]) }(a, b, c, d);
    pass(IMPORTS[INDEX].1, 0);
    result
}
