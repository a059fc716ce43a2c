//! The native half of `stop-sweep`. It lists the sites that a worker comes to, or holds the worker at one of them until
//! it has been stopped, and then notes the sites that it goes through and the first call that fails.
//!
//! Only threads that have asked to be followed are looked at, and only one of them runs at a time.

mod exports;
mod hold;
mod site;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::api::{Api, Role, Status};
use crate::call::{Call, Callback};
use crate::fork::Guards;
use crate::{node, place, protocol::Site};
pub use exports::export;

/// The statuses with which Node refuses a call in a worker that is stopping. Others are routine, as when probing a type.
const REFUSALS: [(Status, &str); 3] =
    [(9, "napi_generic_failure"), (10, "napi_pending_exception"), (23, "napi_cannot_run_js")];

struct Sweep {
    /// The ids of the sites at which no worker has been stopped yet.
    wanted: Mutex<HashSet<String>>,
    only_lists: bool,
    by_exit: bool,
    /// The thread-safe function that tells the main thread of a hold.
    on_held: usize,
}

static SWEEP: OnceLock<Sweep> = OnceLock::new();

impl Sweep {
    fn wanted(&self) -> MutexGuard<'_, HashSet<String>> {
        self.wanted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
enum Progress {
    #[default]
    Running,
    /// It has been stopped, and is still in the callback that returns to `entry`.
    Passing {
        entry: usize,
    },
    /// It has left that callback, and no call has failed yet.
    Beyond,
    Failed,
}

#[derive(Default)]
struct Follower {
    worker: u32,
    /// Empty while the thread is not followed.
    stage: String,
    progress: Progress,
    /// The calls that it has made in this stage, by their return addresses. None stands for one that is no site.
    known: HashMap<Vec<usize>, Option<Site>>,
    /// The sites that it has gone through since it was stopped.
    passed: HashSet<String>,
    finalizers_running: u32,
}

thread_local! {
    static FOLLOWER: RefCell<Follower> = RefCell::default();
}

/// Does nothing outside a sweep, or once the thread's own storage has been destroyed.
#[inline]
fn with_follower(act: impl FnOnce(&Sweep, &mut Follower)) {
    if let Some(sweep) = SWEEP.get() {
        let _ = FOLLOWER.try_with(|follower| follower.try_borrow_mut().map(|mut follower| act(sweep, &mut follower)));
    }
}

#[inline]
pub fn before(call: &Call) {
    with_follower(|sweep, follower| {
        // Asking why the last call failed belongs to that call.
        if follower.stage.is_empty() || call.env().is_none() || call.api() == Api::napi_get_last_error_info {
            return;
        }
        match follower.progress {
            Progress::Running => follower.arrive(sweep, call),
            Progress::Passing { entry } => follower.pass(sweep, call, entry),
            Progress::Beyond | Progress::Failed => {}
        }
    });
}

#[inline]
pub fn after(call: &Call, status: Status) {
    with_follower(|_, follower| {
        if let Progress::Passing { .. } | Progress::Beyond = follower.progress
            && let Some((_, refusal)) = REFUSALS.iter().find(|(refusal, _)| *refusal == status)
            && let Some(site) = Site::here(&follower.stage, call)
        {
            site.write(refusal, follower.worker);
            follower.progress = Progress::Failed;
        }
    });
}

#[inline]
pub fn entering(callback: &Callback) {
    with_follower(|_, follower| follower.finalizers_running += u32::from(callback.role == Role::Finalizer));
}

#[inline]
pub fn left(callback: &Callback) {
    with_follower(|_, follower| follower.finalizers_running -= u32::from(callback.role == Role::Finalizer));
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new((SWEEP.get().map(Sweep::wanted), hold::released())));
}

impl Follower {
    fn arrive(&mut self, sweep: &Sweep, call: &Call) {
        let known = self.known.entry(place::return_addresses(site::FRAMES)).or_insert_with(|| {
            let site = Site::here(&self.stage, call)?;
            if sweep.only_lists {
                site.write("reached", self.worker);
            }
            Some(site)
        });
        let (Some(site), Some(env)) = (known, call.env()) else { return };
        if !sweep.wanted().contains(&site.id) {
            return;
        }
        // Waiting for an exit takes a call that may be forbidden in a finalizer, and that a pending exception defeats.
        if sweep.by_exit && (self.finalizers_running > 0 || node::is_refusing(env)) {
            return;
        }
        sweep.wanted().remove(&site.id);
        site.write("held", self.worker);
        hold::until_stopped(sweep, env);
        self.passed.insert(site.id.clone());
        self.progress = Progress::Passing { entry: site.entry };
    }

    /// No call has failed since the stop, so a stop at this site would have left the worker just as it is now.
    fn pass(&mut self, sweep: &Sweep, call: &Call, entry: usize) {
        let Some(site) = Site::here(&self.stage, call) else { return };
        if site.entry != entry {
            self.progress = Progress::Beyond;
        } else if self.passed.insert(site.id.clone()) {
            sweep.wanted().remove(&site.id);
            site.write("passed", self.worker);
        }
    }
}
