//! All that the watcher tells the runner. The runner's TypeScript types are generated from this file, by the warden's
//! tests, since the watcher links only inside Node: after a change, run `UPDATE_TYPES=1 cargo test -p isomatrix-warden`.

use serde::Serialize;
#[cfg(test)]
use ts_rs::TS;

/// One line of the watcher's log.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Line {
    pub pid: u32,
    pub tid: i32,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Installed,
    Notice { message: String },
    Misuse(Box<Misuse>),
    Sweep(Visit),
}

/// A return address in a library.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub library: String,
    pub offset: usize,
    pub file_address: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    WrongThread,
    OtherEnvironment,
    AfterTeardown,
    AfterDelete,
    AfterRelease,
    AfterClosing,
    FailedOutput,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Misuse {
    pub rule: Rule,
    /// The type of what was misused, such as `napi_ref`.
    pub kind: &'static str,
    pub function: &'static str,
    /// Null stands for an address in no library.
    pub stack: Vec<Option<Place>>,
    pub made: Step,
    pub ended: Option<Step>,
    /// What the call that should have made it returned.
    pub status: Option<u32>,
    /// The origin, in its process's record of calls, that has the JavaScript behind it.
    pub origin: Option<u32>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Step {
    /// Empty if it is not known.
    pub function: &'static str,
    pub place: Option<Place>,
    pub tid: i32,
}

/// A worker of a sweep at a site.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Visit {
    /// `reached`, `held`, `passed`, or the status of the first call that failed.
    pub event: &'static str,
    pub worker: u32,
    pub site: Site,
}

/// One call of Node-API, together with the addon's functions that led to it.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Site {
    /// The stage, the function, the library's file name and the return offsets. It is the same in every process.
    pub id: String,
    pub stage: String,
    pub name: &'static str,
    /// The addon's frames that made the call, innermost first.
    #[cfg_attr(test, ts(type = "[Place, ...Place[]]"))]
    pub frames: Vec<Place>,
    /// Where the addon's outermost frame returns to, or 0 if that is not known. It tells a call from a completion.
    pub entry: usize,
}

/// One line of a process's record of its async calls.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum CallRecord {
    Caller { number: u32, frames: Vec<JsFrame> },
    Origin { number: u32, kind: CallKind, place: Place, caller: Option<u32> },
}

/// Work for Node's thread pool, or a promise that an addon is to settle.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub enum CallKind {
    Work,
    Promise,
}

/// A position in the code that V8 was given, which a test runner may have transformed.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct JsFrame {
    pub name: Option<String>,
    pub file: String,
    pub line: i32,
    pub column: i32,
    /// The URL of the script's source map. It comes only with the first frame that is in that script.
    pub source_map: Option<String>,
}
