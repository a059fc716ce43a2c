//! What is special about a command that shares the runner's terminal, input and output.
//!
//! The runner starts a warden for that command alone, in its own process group, with the descriptors that `inherit.rs`
//! sets out. The command stays in that group, so the terminal treats it as it would without us.

use std::collections::HashSet;
use std::ffi::c_int;
use std::time::{Duration, Instant};

use crate::protocol::Event;
use crate::{procfs, ptrace};

/// The signals with which a user or a CI job ends a command.
const INTERRUPTS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

/// The runner passes a signal on well within this time.
const PASSED_ON_WITHIN: Duration = Duration::from_millis(1000);

/// Keeps back interrupts from outside the command, so that the runner can take stacks before they end it.
pub struct Interrupts {
    /// Every process that has been the command's, and the warden. A sender may be gone when its signal arrives.
    insiders: HashSet<i32>,
    held: Vec<(i32, c_int)>,
    main: i32,
    /// A signal that the command was started with ignored, as under `nohup`, is no interrupt.
    ignored: Vec<c_int>,
    /// The other signals that have reached the main process without our help, and when.
    arrived: Vec<(c_int, Instant)>,
}

impl Interrupts {
    pub fn new(main: i32, ignored: Vec<c_int>) -> Self {
        let insiders = HashSet::from([main, std::process::id() as i32]);
        Self { insiders, held: Vec::new(), main, ignored, arrived: Vec::new() }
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
        if !INTERRUPTS.contains(&signal) || self.ignored.contains(&signal) {
            self.note_arrival(tid, signal);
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

    fn note_arrival(&mut self, tid: i32, signal: c_int) {
        let Some(info) = ptrace::signal_info(tid) else { return };
        // SAFETY: a signal from kill(2) has `si_pid` filled in.
        let is_sent = info.si_code == libc::SI_USER && unsafe { info.si_pid() } != std::process::id() as i32;
        let is_terminals = info.si_code == libc::SI_KERNEL && signal != libc::SIGALRM;
        if (is_sent || is_terminals) && procfs::process_of(tid) == Some(self.main) {
            self.arrived.retain(|(_, at)| at.elapsed() < PASSED_ON_WITHIN);
            self.arrived.push((signal, Instant::now()));
        }
    }

    /// Whether the main process has just had this signal, as it has if the runner got it as one of their group.
    pub fn take_arrival(&mut self, signal: c_int) -> bool {
        let found = self.arrived.iter().position(|&(one, at)| one == signal && at.elapsed() < PASSED_ON_WITHIN);
        found.map(|index| self.arrived.remove(index)).is_some()
    }

    /// The processes and signals that were kept back, which are now the caller's to send.
    pub fn take(&mut self) -> Vec<(i32, c_int)> {
        std::mem::take(&mut self.held)
    }
}

/// Whether the keyboard may have sent this signal, and so to the whole group.
pub fn may_be_typed(signal: c_int) -> bool {
    // SAFETY: it takes no pointer, and any number is allowed.
    [libc::SIGINT, libc::SIGQUIT].contains(&signal) && (3..6).any(|stream| unsafe { libc::isatty(stream) } == 1)
}
