//! The JavaScript stack of a thread that an addon is about to crash.

use std::os::unix::fs::FileExt;

use crate::inject::{Borrowed, NodeFunctions};
use crate::processor::Registers;
use crate::protocol::Place;
use crate::ptrace::{self, Change};
use crate::stack::{AddressSpace, MAX_FRAMES};
use crate::{binary::Binaries, procfs};

/// Less than the 192 KiB of a worker's stack that Node keeps free of JavaScript. Calls may use the upper half.
const ROOM: u64 = 128 << 10;

pub struct CrashStack {
    pub js: Option<String>,
    /// The thread's death, if it died in our hands.
    pub death: Option<Change>,
}

/// For a thread that is stopped at the delivery of `signal`. With `None` it has not been touched. Otherwise it has been
/// given the signal, and dies of it where it stood.
pub fn take(tid: i32, signal: i32, is_overflow: bool, scratch: &str, binaries: &mut Binaries) -> Option<CrashStack> {
    if !procfs::is_killed_by(tid, signal) {
        return None;
    }
    let registers = Registers::read(tid)?;
    let pid = procfs::process_of(tid)?;
    // From here on no other thread runs, as none would have: the process must not get the time to end in another way.
    for other in procfs::threads(pid).into_iter().filter(|&other| other != tid) {
        ptrace::interrupt(other);
    }
    let mut space = AddressSpace::open(tid, binaries).ok()?;
    if !is_call_of_addon(&space.frames(&registers)) {
        return None;
    }
    let node = NodeFunctions::find(&space)?;
    // A stack that has overflowed has no room for our calls. They get its innermost part, which is put back afterwards.
    let top = registers.stack_pointer() + ROOM;
    let lent = is_overflow.then(|| procfs::read_words(&space.memory, top - ROOM / 2, ROOM / 16));
    let home = if is_overflow { registers.with_stack_pointer(top) } else { registers };
    let mut thread = Borrowed::new(tid, home, &space.memory);
    let js = thread.js_stack(&node, true, &format!("{scratch}-{tid}"));
    let bytes: Vec<u8> = lent.into_iter().flatten().flat_map(u64::to_ne_bytes).collect();
    let _ = space.memory.write_all_at(&bytes, top - ROOM / 2);
    thread.home = registers;
    // SAFETY: plain integer arguments. The thread is stopped and not yet waited for, so its id is still its own.
    unsafe { libc::syscall(libc::SYS_tgkill, pid, tid, signal) };
    Some(CrashStack { js, death: thread.give_back() })
}

/// Whether JavaScript may have called an addon, or a part of Node whose assertion failed. A thread that died in the
/// allocator may hold its lock, and V8 cannot take a stack while it collects garbage, so those are left alone.
fn is_call_of_addon(frames: &[Place]) -> bool {
    let names = || frames.iter().filter_map(|frame| Some(frame.function.as_ref()?.0.as_str()));
    let has_addon = frames.iter().any(|frame| frame.library.as_ref().is_some_and(|library| library.ends_with(".node")));
    (has_addon || names().any(|name| name == "node::Assert"))
        && (frames.len() >= MAX_FRAMES || names().any(|name| name.starts_with("Builtins_")))
        && !names()
            .any(|name| name.ends_with("alloc") || name.ends_with("free") || name.contains("Heap::CollectGarbage"))
}
