//! What is special about a command that shares the runner's terminal, input and output.
//!
//! The runner starts a warden for that command alone, in its own process group, with its standard streams as the
//! descriptors 3, 4 and 5. The command stays in that group, so the terminal treats it as it would without us.

use std::collections::HashSet;
use std::ffi::c_int;
use std::io;

use crate::protocol::Event;
use crate::{procfs, ptrace};

/// The signals with which a user or a CI job ends a command.
const INTERRUPTS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// Runs in the child, just after the fork.
pub fn take_runners_streams() -> io::Result<()> {
    for stream in 0..3 {
        // SAFETY: plain integer arguments, and no Rust value in the child owns these descriptors.
        unsafe {
            if libc::dup2(stream + 3, stream) == -1 {
                return Err(io::Error::last_os_error());
            }
            libc::close(stream + 3);
            // Node makes its pipes non-blocking, which most programs cannot cope with.
            libc::fcntl(stream, libc::F_SETFL, libc::fcntl(stream, libc::F_GETFL) & !libc::O_NONBLOCK);
        }
    }
    Ok(())
}

/// Keeps back interrupts from outside the command, so that the runner can take stacks before they end it.
pub struct Interrupts {
    /// Every process that has been the command's, and the warden. A sender may be gone when its signal arrives.
    insiders: HashSet<i32>,
    held: Vec<(i32, c_int)>,
}

impl Interrupts {
    pub fn new(main: i32) -> Self {
        Self { insiders: HashSet::from([main, std::process::id() as i32]), held: Vec::new() }
    }

    pub fn note_process(&mut self, pid: i32) {
        self.insiders.insert(pid);
        // Had Ctrl-C not been kept back from its parent, this process would have got it too, or never been started.
        if !self.held.is_empty()
            && procfs::parent_of(pid).is_some_and(|parent| self.held.contains(&(parent, libc::SIGINT)))
        {
            self.held.push((pid, libc::SIGINT));
        }
    }

    /// Whether it keeps back the signal that a stopped thread is about to get.
    pub fn holds(&mut self, tid: i32, signal: c_int, events: &mut Vec<Event>) -> bool {
        if !INTERRUPTS.contains(&signal) {
            return false;
        }
        let (Some(info), Some(pid)) = (ptrace::signal_info(tid), procfs::process_of(tid)) else { return false };
        // SAFETY: a signal from kill(2) has `si_pid` filled in.
        let is_from_outside = info.si_code == libc::SI_KERNEL
            || (info.si_code == libc::SI_USER && !self.insiders.contains(&unsafe { info.si_pid() }));
        if is_from_outside {
            self.held.push((pid, signal));
            events.push(Event::Held { pid });
        }
        is_from_outside
    }

    /// The processes and signals that were kept back, which are now the caller's to send.
    pub fn take(&mut self) -> Vec<(i32, c_int)> {
        std::mem::take(&mut self.held)
    }
}
