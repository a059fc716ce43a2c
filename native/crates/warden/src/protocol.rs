//! All that the runner and the warden say to each other. The runner's TypeScript types are generated from this file:
//! after a change, run `UPDATE_TYPES=1 cargo test -p isomatrix-warden`.

use serde::{Deserialize, Serialize};
#[cfg(test)]
use ts_rs::TS;

/// One line of the warden's input.
#[derive(Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "op", rename_all = "camelCase")]
pub enum Request {
    /// Answered by `started` and at last `done`, or by `refused`.
    Start(Box<Start>),
    /// Answered by `processes`, unless `done` comes first.
    List,
    /// Answered by `stacks`, unless `done` comes first.
    Snapshot(Snapshot),
    /// Sends SIGTERM to every process, once.
    Terminate,
    /// Sends SIGKILL until no process is left.
    Kill,
    /// Delivers the signals that were `held`, and sends this one, if any, to the main process unless it has just had it.
    Deliver { signal: Option<i32> },
    /// Answered by `done`. An attached cell's remaining processes run on untraced once the warden has exited.
    Release,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Start {
    pub argv: Vec<String>,
    /// The file to run, if it is not the first of `argv`.
    #[cfg_attr(test, ts(optional))]
    pub program: Option<String>,
    /// Gives the cell the runner's terminal and streams, as `attached.rs` sets out.
    #[cfg_attr(test, ts(optional))]
    pub attached: Option<bool>,
    /// What an attached cell is to inherit, as it would from the runner's own parent.
    #[cfg_attr(test, ts(optional))]
    pub inherited: Option<Inherited>,
    /// The whole environment, as `NAME=value`.
    pub env: Vec<String>,
    pub cwd: String,
    #[cfg_attr(test, ts(optional))]
    pub overlay: Option<Overlay>,
    /// A folder to remove if the runner goes away before the cell has ended.
    pub folder: Option<String>,
    pub core_dumps: bool,
    /// Turns address randomisation off.
    pub fixed_addresses: bool,
    /// How much of each output stream to keep from its start, and how much from its end.
    pub keep_bytes: usize,
    pub trace: bool,
    #[cfg_attr(test, ts(optional))]
    pub additions: Option<Vec<Addition>>,
    /// Asks for `addons` and `quit` events.
    #[cfg_attr(test, ts(optional))]
    pub lists_addons: Option<bool>,
    /// Asks for the JavaScript stacks of crashes. It is the start of the paths to which threads may write them.
    #[cfg_attr(test, ts(optional))]
    pub crash_scratch: Option<String>,
}

/// The state that Node changes as it starts.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Inherited {
    /// Those above 2, in rising order.
    pub descriptors: Vec<i32>,
    pub ignored_signals: Vec<i32>,
    /// The soft limit.
    pub open_files: Option<u64>,
}

/// A part of the environment that every Node of the cell is to have, as `variable.rs` sets out.
#[derive(Deserialize)]
#[cfg_attr(test, derive(TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Addition {
    pub variable: String,
    pub value: String,
    /// Set if the variable is a list, of which `value` is to be the start. Any other is only set where it is missing.
    pub separator: Option<String>,
    /// Makes `value` the end of the list instead.
    pub is_last: Option<bool>,
}

/// Folders that the cell sees as they are, while what it writes to them goes to `scratch`.
#[derive(Deserialize)]
#[cfg_attr(test, derive(TS))]
pub struct Overlay {
    pub folders: Vec<String>,
    pub scratch: String,
    /// Folders within those, in which writes are real.
    pub shared: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// The threads that run JavaScript, in the order in which to ask for their stacks.
    pub js_threads: Vec<i32>,
    /// The start of the paths to which those threads may write their stacks.
    pub scratch: String,
}

/// One line of the warden's output.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Started { pid: i32, traced: bool, fixed_addresses: bool },
    Refused { message: String },
    Crash(Box<Crash>),
    Exit { pid: i32, exit_code: Option<i32>, signal: Option<i32>, peak_bytes: i64 },
    Held { pid: i32 },
    Addons { pid: i32, program: String, script: Option<String>, files: Vec<String> },
    Quit { pid: i32, thread: Option<ThreadStack> },
    Untraced { pid: i32, name: String, reason: Conflict },
    Processes { pids: Vec<i32> },
    Stacks { threads: Vec<ThreadStack> },
    Done { stdout: KeptOutput, stderr: KeptOutput },
}

/// Why a program cannot work while it is traced.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "kebab-case")]
pub enum Conflict {
    Tracer,
    LeakChecker,
    Setuid,
}

/// A thread that died of a fault, or whose handler for that fault exited.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Crash {
    #[serde(flatten)]
    pub thread: ThreadStack,
    pub signal: i32,
    /// The address that could not be used, if the kernel gave one.
    pub address: Option<Place>,
    pub stack_overflow: bool,
    /// Whether it came from kill(2), which gives it to any thread of the process.
    pub was_sent: bool,
    /// The end of what native code had written to stderr, as far as the process's memory shows it.
    pub printed: Option<String>,
    /// What the processor refused, if that was the fault.
    pub instruction: Option<Instruction>,
    /// The addons that the process had mapped.
    pub addons: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Instruction {
    pub name: String,
    /// What a processor must have to run it.
    pub features: Vec<String>,
    /// Whether it is meant to stop a program, on any processor.
    pub is_trap: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct ThreadStack {
    pub pid: i32,
    pub tid: i32,
    pub name: String,
    pub frames: Vec<Place>,
    /// The JavaScript stack: the watcher's `JsFrame`s as JSON if it is loaded, and otherwise as Node prints it.
    pub js: Option<String>,
    pub resources: Resources,
}

/// What is at an address.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// In hexadecimal, since a JavaScript number cannot hold every address.
    pub address: String,
    /// Whether it is mapped as code.
    pub code: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The function's name, and the offset within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<(String, u64)>,
    /// The address to look up in the library's line table, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_address: Option<u64>,
}

/// How close a process was to the machine's limits.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    pub address_space: MemoryUse,
    pub data: MemoryUse,
    /// Whether the machine refused a new thread at that moment.
    pub threads_refused: bool,
}

/// In bytes.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct MemoryUse {
    pub used: u64,
    pub limit: Option<u64>,
}

/// The two ends of an output stream, and the number of bytes cut from between them.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct KeptOutput {
    pub head: String,
    pub cut: usize,
    pub tail: String,
}

/// What `isomatrix-warden inspect` prints.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct BinaryFacts {
    /// Linked with `-z nodelete`, so never unloaded.
    pub nodelete: bool,
    /// Dynamic symbols, demangled.
    pub exported: Vec<String>,
    pub imported: Vec<String>,
    /// For each offset asked about, the function there and the offset within it.
    pub functions: Vec<Option<(String, u64)>>,
}

/// `isomatrix-warden lines` prints one of these, or null, for each address.
#[derive(Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    /// The files and lines into which that code was inlined, innermost first.
    pub callers: Vec<(String, u32)>,
}

#[cfg(test)]
#[allow(dead_code, reason = "only its types are wanted")]
#[path = "../../watcher/src/protocol.rs"]
mod watcher;

#[cfg(test)]
#[allow(dead_code, reason = "only its types are wanted")]
#[path = "../../heap/src/protocol.rs"]
mod heap;

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use serde_json::{from_value, json, to_value};

    use super::*;

    fn declare<T: TS>() -> String {
        let declaration = T::decl(&ts_rs::Config::new().with_large_int("number")).replace(" \n", "\n");
        format!("\n{}export {declaration}\n", T::docs().unwrap_or_default())
    }

    fn check_types(program: &str, folder: &str, declarations: &[String]) {
        let file = format!("{}/../../../harness/{folder}/{program}-protocol.ts", env!("CARGO_MANIFEST_DIR"));
        let types = format!(
            "// Generated from native/crates/{program}/src/protocol.rs, which says how. Do not edit.\n\
             // biome-ignore-all format: generated\n{}",
            declarations.concat()
        );
        if env::var_os("UPDATE_TYPES").is_some() {
            fs::write(&file, &types).unwrap();
        }
        let is_current = fs::read_to_string(&file).unwrap() == types;
        assert!(is_current, "{program}-protocol.ts is stale: run UPDATE_TYPES=1 cargo test -p isomatrix-warden");
    }

    #[test]
    fn the_watchers_typescript_types_are_up_to_date() {
        let declarations = [
            declare::<watcher::Line>(),
            declare::<watcher::Place>(),
            declare::<watcher::Rule>(),
            declare::<watcher::Misuse>(),
            declare::<watcher::Step>(),
            declare::<watcher::Visit>(),
            declare::<watcher::Site>(),
            declare::<watcher::CallRecord>(),
            declare::<watcher::CallKind>(),
            declare::<watcher::JsFrame>(),
        ];
        check_types("watcher", "model", &declarations);
    }

    #[test]
    fn the_guarded_heaps_typescript_types_are_up_to_date() {
        let declarations = [
            declare::<heap::Line>(),
            declare::<heap::Part>(),
            declare::<heap::JsFrame>(),
            declare::<heap::Place>(),
            declare::<heap::Step>(),
            declare::<heap::Kind>(),
            declare::<heap::Access>(),
            declare::<heap::Damage>(),
            declare::<heap::Leaked>(),
            declare::<heap::Per>(),
            declare::<heap::Leak>(),
        ];
        check_types("heap", "model", &declarations);
    }

    #[test]
    fn the_wardens_typescript_types_are_up_to_date() {
        let declarations = [
            declare::<Request>(),
            declare::<Start>(),
            declare::<Addition>(),
            declare::<Overlay>(),
            declare::<Inherited>(),
            declare::<Snapshot>(),
            declare::<Event>(),
            declare::<Conflict>(),
            declare::<Crash>(),
            declare::<Instruction>(),
            declare::<ThreadStack>(),
            declare::<Place>(),
            declare::<Resources>(),
            declare::<MemoryUse>(),
            declare::<KeptOutput>(),
            declare::<BinaryFacts>(),
            declare::<SourceLine>(),
        ];
        check_types("warden", "host/linux", &declarations);
    }

    #[test]
    fn a_request_is_read_by_its_op() {
        let request = from_value(json!({ "op": "snapshot", "jsThreads": [7], "scratch": "js" })).unwrap();
        assert!(matches!(request, Request::Snapshot(Snapshot { js_threads, .. }) if js_threads == [7]));
    }

    #[test]
    fn an_unknown_or_incomplete_request_is_an_error() {
        assert!(from_value::<Request>(json!({ "op": "pause" })).is_err());
        assert!(from_value::<Request>(json!({ "op": "start", "argv": ["true"] })).is_err());
    }

    #[test]
    fn a_place_leaves_out_what_is_unknown() {
        let place = Place { address: "0x10".into(), line_address: Some(15), ..Place::default() };
        assert_eq!(to_value(place).unwrap(), json!({ "address": "0x10", "code": false, "lineAddress": 15 }));
    }
}
