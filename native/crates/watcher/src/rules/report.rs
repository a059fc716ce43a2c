//! Writes down a broken rule, before Node is given the call that may crash it.

use std::io::{Write, stderr};
use std::sync::{Arc, Mutex, PoisonError};

use super::environments::Environment;
use super::table::Entry;
use super::thread::{Step, Thread};
use crate::api::{Kind, Status};
use crate::place::{self, Library};
pub use crate::protocol::Rule;
use crate::protocol::{self, Event};
use crate::{call::Call, log, recorder};

/// For each process. One mistake is often made by many calls in a row.
const MOST_REPORTS: usize = 32;

pub static REPORTED: Mutex<Vec<(Rule, usize)>> = Mutex::new(Vec::new());

pub struct Misuse {
    pub rule: Rule,
    pub kind: Kind,
    pub owner: Option<Arc<Environment>>,
    pub made: Step,
    pub ended: Option<Step>,
    /// What the call that should have made it returned.
    pub status: Option<Status>,
}

impl Misuse {
    pub fn of(rule: Rule, kind: Kind, entry: &Entry) -> Box<Self> {
        let (owner, made, ended) = (Some(entry.owner.clone()), entry.made, entry.ended);
        Box::new(Self { rule, kind, owner, made, ended, status: None })
    }
}

#[cold]
pub fn write(thread: &Thread, call: &Call, misuse: &Misuse) {
    let site = thread.site(call);
    if !is_new(misuse.rule, site) {
        return;
    }
    let (rule, kind) = (misuse.rule, name_of_kind(misuse.kind));
    let library = misuse.owner.as_ref().and_then(|owner| owner.library.as_ref());
    let step = |Step { function, site, tid }: Step| {
        let own = library.filter(|library| library.range.contains(&site)).map(|library| library.place(site));
        protocol::Step { function, place: own.or_else(|| place::describe(site)), tid }
    };
    let mut stack = place::return_addresses(place::MAX_FRAMES);
    if stack.first() != Some(&site) {
        stack.insert(0, site);
    }
    log::write(Event::Misuse(Box::new(protocol::Misuse {
        rule,
        kind,
        function: call.function.name,
        stack: stack.into_iter().map(place::describe).collect(),
        made: step(misuse.made),
        ended: misuse.ended.map(step),
        status: misuse.status,
        origin: recorder::origin_behind(site),
    })));
    if !log::has_file() {
        stop(rule, kind, call, site);
    }
}

/// With no runner to read a log, as in a standalone reproduction, the first misuse ends the process.
fn stop(rule: Rule, kind: &str, call: &Call, site: usize) -> ! {
    let rule = serde_json::to_string(&rule).unwrap_or_default().replace('"', "");
    let place = Library::containing(site).map(|one| format!(" at {}+{:#x}", one.path, site - one.range.start));
    let (function, place) = (call.function.name, place.unwrap_or_default());
    let _ = stderr().write_all(format!("Node-API misuse ({rule}): the {kind} given to {function}{place}\n").as_bytes());
    std::process::abort()
}

fn is_new(rule: Rule, site: usize) -> bool {
    let mut reported = REPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_new = reported.len() < MOST_REPORTS && !reported.contains(&(rule, site));
    if is_new {
        reported.push((rule, site));
    }
    is_new
}

fn name_of_kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Env => "napi_env",
        Kind::Value => "napi_value",
        Kind::Reference => "napi_ref",
        Kind::AsyncWork => "napi_async_work",
        Kind::Deferred => "napi_deferred",
        Kind::ThreadsafeFunction => "napi_threadsafe_function",
    }
}
