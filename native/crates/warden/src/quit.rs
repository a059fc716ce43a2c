//! Native code that ends its process by `exit`, which looks like a normal end from outside.

use std::{fs::File, os::unix::fs::FileExt};

use crate::processor::{RETURN_FROM_HANDLER, Registers};
use crate::protocol::{Event, Place, ThreadStack};
use crate::{binary::Binaries, maps, procfs, ptrace, resources, stack::AddressSpace};

/// How much of a stack is searched for an addon's frames.
const MOST_WORDS: u64 = 8192;

/// For a main thread that is stopped at its exit. None unless the process has an addon which may have ended it.
pub fn by_addon(pid: i32, binaries: &mut Binaries) -> Option<Event> {
    if !libc::WIFEXITED(ptrace::event_message(pid)? as i32) {
        return None;
    }
    let mappings = maps::read(pid).ok()?;
    let program = std::fs::read_link(format!("/proc/{pid}/exe")).ok()?;
    let is_addon = |path: &str| (path.ends_with(".node") || path.contains("/node_modules/")) && *path != *program;
    let code: Vec<_> = mappings.iter().filter(|mapping| mapping.executable && is_addon(&mapping.path)).collect();
    if code.is_empty() {
        return None;
    }
    // Other threads do not stop as they end, so the one that did it is gone.
    if procfs::system_call(pid)? != libc::SYS_exit_group {
        return Some(Event::Quit { pid, thread: None });
    }
    // Unwinding reads all of Node's symbols, which would slow the end of every process.
    let registers = Registers::read(pid)?;
    let memory = File::open(format!("/proc/{pid}/mem")).ok()?;
    let words = procfs::read_words(&memory, registers.stack_pointer(), MOST_WORDS);
    if !words.iter().any(|word| code.iter().any(|mapping| mapping.range.contains(word))) {
        return None;
    }
    let frames = AddressSpace::open(pid, binaries).ok()?.frames(&registers);
    let (name, resources) = (procfs::thread_name(pid), resources::measure(pid));
    Some(Event::Quit { pid, thread: Some(ThreadStack { pid, tid: pid, name, frames, js: None, resources }) })
}

/// Whether a thread that is stopped at its exit asked for it from inside a signal handler. A sanitizer's handler does
/// not count, since it has reported the fault.
pub fn by_handler(tid: i32, registers: &Registers, space: &mut AddressSpace) -> bool {
    if procfs::system_call(tid) != Some(libc::SYS_exit_group) {
        return false;
    }
    let frames = space.frames(registers);
    let returns_to_kernel = |frame: &Place| {
        let mut code = [0; RETURN_FROM_HANDLER.len()];
        let address = u64::from_str_radix(frame.address.trim_start_matches("0x"), 16).unwrap_or_default();
        space.memory.read_exact_at(&mut code, address).is_ok() && code == RETURN_FROM_HANDLER
    };
    let is_sanitizer = |frame: &Place| {
        let name = frame.library.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        ["libasan.", "libtsan.", "libubsan.", "libclang_rt."].iter().any(|start| name.starts_with(start))
    };
    frames.iter().position(returns_to_kernel).is_some_and(|depth| !frames[..depth].iter().any(is_sanitizer))
}
