//! Kernels that compute nothing, and show how a pool behaves.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use isomatrix_kernels::{Call, Schedule};

/// Runs the call if it names a probe.
pub fn run(call: &Call, schedule: &dyn Schedule) -> Option<usize> {
    match (call.kernel, call.shape) {
        ("countThreads", &[at_least]) => Some(count_threads(schedule, at_least)),
        ("nest", &[width]) => Some(nest(schedule, width)),
        ("meet", &[callers]) => Some(meet(schedule, callers)),
        ("arrivals", []) => Some(*ARRIVALS.lock().unwrap()),
        _ => None,
    }
}

/// How many threads work in one region. Tasks wait for `at_least` threads, so a slow thread is not missed,
/// and then dawdle, so that a thread too many finds work as well.
fn count_threads(schedule: &dyn Schedule, at_least: usize) -> usize {
    let seen = Mutex::new(HashSet::new());
    let grown = Condvar::new();
    let give_up = Instant::now() + Duration::from_secs(30);
    schedule.for_each(64 + at_least, &|_| {
        let mut threads = seen.lock().unwrap();
        threads.insert(thread::current().id());
        grown.notify_all();
        let patience = give_up.saturating_duration_since(Instant::now());
        drop(grown.wait_timeout_while(threads, patience, |threads| threads.len() < at_least));
        thread::sleep(Duration::from_micros(500));
    });
    seen.into_inner().unwrap().len()
}

/// Starts a region in each task of a region, and counts the inner tasks.
fn nest(schedule: &dyn Schedule, width: usize) -> usize {
    let finished = AtomicUsize::new(0);
    schedule.for_each(width, &|_| {
        schedule.for_each(width, &|_| {
            finished.fetch_add(1, Ordering::Relaxed);
        });
    });
    finished.into_inner()
}

static ARRIVALS: Mutex<usize> = Mutex::new(0);
static ARRIVED: Condvar = Condvar::new();

/// Keeps a region open until `callers` calls have got this far in the process. It has no deadline to miss.
fn meet(schedule: &dyn Schedule, callers: usize) -> usize {
    schedule.for_each(1, &|_| {
        let mut arrivals = ARRIVALS.lock().unwrap();
        *arrivals += 1;
        ARRIVED.notify_all();
        drop(ARRIVED.wait_while(arrivals, |arrivals| *arrivals < callers));
    });
    callers
}
