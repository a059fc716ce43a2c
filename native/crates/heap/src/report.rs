//! Tells the runner: lines of JSON, appended to one file by all the processes of a trial, or without one to stderr.

use std::fs::File;
use std::io::{Write, stderr};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::{env, path::PathBuf, process, time::Duration};

use crate::arena::{self, Harm};
use crate::processor::Frame;
use crate::protocol::{Access, Damage, Event, Kind, Line, Part, Step};
use crate::stacks::{self, LONG, Stack, Wanted};
use crate::{script, thread};

static FILE: OnceLock<Option<PathBuf>> = OnceLock::new();

/// Reads the file's name now, since the program may change its environment later.
pub fn open() {
    FILE.get_or_init(|| env::var_os("ISOMATRIX_HEAP_LOG").map(PathBuf::from));
}

pub fn write(event: Event) {
    let is_news = !matches!(event, Event::Started | Event::Guarding | Event::MapsMemory { .. } | Event::Finished);
    let Ok(line) = serde_json::to_string(&Line { pid: process::id(), event }) else { return };
    let line = line + "\n";
    // The program must not fail because its trial's folder has gone.
    let _ = match FILE.get().and_then(Option::as_ref) {
        Some(path) => {
            File::options().append(true).create(true).open(path).and_then(|mut f| f.write_all(line.as_bytes()))
        }
        None if is_news => stderr().write_all(line.as_bytes()),
        None => Ok(()),
    };
}

pub fn unchecked(part: Part, reason: impl ToString) {
    write(Event::Unchecked { part, reason: reason.to_string() });
}

pub fn described(step: arena::Step, script: u32) -> Option<Step> {
    let script = script::frames_of(script);
    (step.stack != 0).then(|| Step { tid: step.tid, stack: stacks::places_of(step.stack), script })
}

/// Reports damage, which the caller must then end the process for. Call it with no lock held.
pub fn damage(found: arena::Damage, access: Access, at: Frame) {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    match REPORTER.compare_exchange(0, thread::id(), Relaxed, Relaxed) {
        Ok(_) => {}
        Err(reporter) if reporter == thread::id() => return,
        // Several threads may fault at once. The first gets the time to finish.
        Err(_) => return std::thread::sleep(Duration::from_secs(10)),
    }
    let stack = (!found.is_late).then(|| Stack::take(at, LONG, Wanted::Any));
    let block = found.block.unwrap_or_default();
    let (queued, script) = thread::WORK.get();
    write(Event::Damage(Box::new(Damage {
        kind: match found.harm {
            Harm::UseAfterFree => Kind::UseAfterFree,
            Harm::DoubleFree => Kind::DoubleFree,
            Harm::InvalidFree => Kind::InvalidFree,
            Harm::Overflow => Kind::Overflow,
            Harm::Underflow => Kind::Underflow,
        },
        access: if found.is_late { Access::Write } else { access },
        size: found.block.map(|block| block.size),
        offset: found.block.and(found.address).map(|address| address.wrapping_sub(block.start) as i32),
        is_buffer: block.origin.is_buffer,
        used: stack.as_ref().map(|stack| Step { tid: thread::id(), stack: stack.places(), script: Vec::new() }),
        queued: described(queued, script).filter(|_| !found.is_late),
        freed: described(block.freed, 0),
        made: described(block.origin.made, 0),
        taken: described(block.taken, block.script),
    })));
    // V8 can walk its frames only once it has left JavaScript.
    if stack.is_some_and(|stack| stack.has_addon) {
        write(Event::Script { frames: script::frames_of(script::current()) });
    }
}

pub fn abort(found: arena::Damage, access: Access, at: Frame) -> ! {
    damage(found, access, at);
    process::abort()
}
