//! The JavaScript stack of a thread that an addon is about to crash.

use crate::inject::{Borrowed, NodeFunctions};
use crate::processor::Registers;
use crate::protocol::Place;
use crate::ptrace::{self, Change};
use crate::{binary::Binaries, procfs, stack::AddressSpace};

pub struct CrashStack {
    pub js: Option<String>,
    /// The thread's death, if it died in our hands.
    pub death: Option<Change>,
}

/// For a thread that is stopped at the delivery of `signal`. With `None` it has not been touched. Otherwise it has been
/// given the signal, and dies of it where it stood.
pub fn take(tid: i32, signal: i32, scratch: &str, binaries: &mut Binaries) -> Option<CrashStack> {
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
    let mut thread = Borrowed::new(tid, registers, &space.memory);
    let js = thread.js_stack(&node, true, &format!("{scratch}-{tid}"));
    // SAFETY: plain integer arguments. The thread is stopped and not yet waited for, so its id is still its own.
    unsafe { libc::syscall(libc::SYS_tgkill, pid, tid, signal) };
    Some(CrashStack { js, death: thread.give_back() })
}

/// Whether JavaScript has called an addon. A thread that died in the allocator may hold its lock, and is left alone.
fn is_call_of_addon(frames: &[Place]) -> bool {
    let names = || frames.iter().filter_map(|frame| Some(frame.function.as_ref()?.0.as_str()));
    frames.iter().any(|frame| frame.library.as_ref().is_some_and(|library| library.ends_with(".node")))
        && names().any(|name| name.starts_with("Builtins_"))
        && !names().any(|name| name.ends_with("alloc") || name.ends_with("free"))
}
