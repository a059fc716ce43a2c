//! All that the guarded heap tells the runner. The runner's TypeScript types are generated from this file by the
//! warden's tests: after a change, run `UPDATE_TYPES=1 cargo test -p isomatrix-warden`.

use serde::Serialize;
#[cfg(test)]
use ts_rs::TS;

/// One line of the log.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Line {
    pub pid: u32,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Event {
    Started,
    /// A part of the guard did not work in this process.
    Unchecked {
        part: Part,
        reason: String,
    },
    Damage(Box<Damage>),
    /// The JavaScript stack of the thread that reported damage. It comes apart, since taking it may crash.
    Script {
        frames: Vec<JsFrame>,
    },
    Leak(Leak),
    /// The process has loaded an addon.
    Guarding,
    /// A library takes memory straight from the system.
    MapsMemory {
        library: String,
    },
    /// The process's last check, for leaks and for damage that has made no fault, was made.
    Finished,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub enum Part {
    All,
    Buffers,
    Collections,
    Leaks,
    Bypasses,
}

/// As the watcher gives it.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct JsFrame {
    pub name: Option<String>,
    pub file: String,
    pub line: i32,
    pub column: i32,
    pub source_map: Option<String>,
}

/// A return address in a library.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub library: String,
    pub offset: usize,
    pub file_address: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Step {
    pub tid: i32,
    pub stack: Vec<Place>,
    /// The JavaScript frames that led to it, if they were taken.
    pub script: Vec<JsFrame>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    UseAfterFree,
    DoubleFree,
    InvalidFree,
    Overflow,
    Underflow,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Read,
    Write,
    /// A read or a write.
    Use,
    Free,
    SystemCall(&'static str),
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Damage {
    pub kind: Kind,
    pub access: Access,
    /// Null if the block is not known.
    pub size: Option<u32>,
    /// From the block's start. Null if a pointer that was read from the freed block was followed.
    pub offset: Option<i32>,
    pub is_buffer: bool,
    /// Null if changed bytes gave the damage away afterwards.
    pub used: Option<Step>,
    /// Where the async work that `used` was part of was queued.
    pub queued: Option<Step>,
    pub freed: Option<Step>,
    pub made: Option<Step>,
    /// Where an addon last took the address of the Buffer.
    pub taken: Option<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Leaked {
    Memory,
    Reference,
    AsyncWork,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Per {
    Call,
    Worker,
}

/// What one addon has made and nothing points to. `made` is the site that has lost most.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Leak {
    pub what: Leaked,
    pub per: Per,
    /// How many calls or workers left some.
    pub times: u32,
    pub count: u32,
    pub bytes: usize,
    pub made: Step,
}
