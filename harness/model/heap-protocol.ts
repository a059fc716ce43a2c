// Generated from native/crates/heap/src/protocol.rs, which says how. Do not edit.
// biome-ignore-all format: generated

/**
 * One line of the log.
 */
export type Line = { pid: number, } & ({ "type": "started" } | { "type": "unchecked", part: Part, reason: string, } | { "type": "damage" } & Damage | { "type": "script", frames: Array<JsFrame>, } | { "type": "leak" } & Leak | { "type": "guarding" } | { "type": "mapsMemory", library: string, } | { "type": "finished" });

export type Part = "all" | "buffers" | "collections" | "leaks" | "bypasses";

/**
 * As the watcher gives it.
 */
export type JsFrame = { name: string | null, file: string, line: number, column: number, sourceMap: string | null, };

/**
 * A return address in a library.
 */
export type Place = { library: string, offset: number, fileAddress: number, };

export type Step = { tid: number, stack: Array<Place>,
/**
 * The JavaScript frames that led to it, if they were taken.
 */
script: Array<JsFrame>, };

export type Kind = "use-after-free" | "double-free" | "invalid-free" | "overflow" | "underflow";

export type Access = "read" | "write" | "use" | "free" | { "system-call": string };

export type Damage = { kind: Kind, access: Access,
/**
 * Null if the block is not known.
 */
size: number | null,
/**
 * From the block's start. Null if a pointer that was read from the freed block was followed.
 */
offset: number | null, isBuffer: boolean,
/**
 * Null if changed bytes gave the damage away afterwards.
 */
used: Step | null,
/**
 * Where the async work that `used` was part of was queued.
 */
queued: Step | null, freed: Step | null, made: Step | null,
/**
 * Where an addon last took the address of the Buffer.
 */
taken: Step | null, };

export type Leaked = "memory" | "reference" | "async-work";

export type Per = "call" | "worker";

/**
 * What one addon has made and nothing points to. `made` is the site that has lost most.
 */
export type Leak = { what: Leaked, per: Per,
/**
 * How many calls or workers left some.
 */
times: number, count: number, bytes: number, made: Step, };
