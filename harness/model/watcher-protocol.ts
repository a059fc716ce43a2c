// Generated from native/crates/watcher/src/protocol.rs, which says how. Do not edit.
// biome-ignore-all format: generated

/**
 * One line of the watcher's log.
 */
export type Line = { pid: number, tid: number, } & ({ "type": "installed" } | { "type": "notice", message: string, } | { "type": "misuse" } & Misuse | { "type": "sweep" } & Visit);

/**
 * A return address in a library.
 */
export type Place = { library: string, offset: number, fileAddress: number, };

export type Rule = "wrong-thread" | "other-environment" | "after-teardown" | "after-delete" | "after-release" | "after-closing" | "failed-output";

export type Misuse = { rule: Rule,
/**
 * The type of what was misused, such as `napi_ref`.
 */
kind: string, function: string,
/**
 * Null stands for an address in no library.
 */
stack: Array<Place | null>, made: Step, ended: Step | null,
/**
 * What the call that should have made it returned.
 */
status: number | null,
/**
 * The origin, in its process's record of calls, that has the JavaScript behind it.
 */
origin: number | null, };

export type Step = {
/**
 * Empty if it is not known.
 */
function: string, place: Place | null, tid: number, };

/**
 * A worker of a sweep at a site.
 */
export type Visit = {
/**
 * `reached`, `held`, `passed`, or the status of the first call that failed.
 */
event: string, worker: number, site: Site, };

/**
 * One call of Node-API, together with the addon's functions that led to it.
 */
export type Site = {
/**
 * The stage, the function, the library's file name and the return offsets. It is the same in every process.
 */
id: string, stage: string, name: string,
/**
 * The addon's frames that made the call, innermost first.
 */
frames: [Place, ...Place[]],
/**
 * Where the addon's outermost frame returns to, or 0 if that is not known. It tells a call from a completion.
 */
entry: number, };

/**
 * One line of a process's record of its async calls.
 */
export type CallRecord = { "type": "caller", number: number, frames: Array<JsFrame>, } | { "type": "origin", number: number, kind: CallKind, place: Place, caller: number | null, };

/**
 * Work for Node's thread pool, or a promise that an addon is to settle.
 */
export type CallKind = "work" | "promise";

/**
 * A position in the code that V8 was given, which a test runner may have transformed.
 */
export type JsFrame = { name: string | null, file: string, line: number, column: number,
/**
 * The URL of the script's source map. It comes only with the first frame that is in that script.
 */
sourceMap: string | null, };
