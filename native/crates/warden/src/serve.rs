//! The main loop. Requests come on stdin and events go to stdout, one JSON object a line. When stdin closes, because
//! the runner has finished or was killed, the warden ends the cell and removes its folder.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};

use crate::protocol::{Event, Request};
use crate::{binary::Binaries, print, trial::Trial};

/// How often a cell that is being killed is searched for processes that are still there.
const KILL_INTERVAL_MS: u16 = 20;

pub fn serve() -> io::Result<()> {
    // Orphans now become our children, so `setsid` and double forks hide nothing. Some sandboxes refuse this.
    let _ = prctl::set_child_subreaper(true);
    let signals = child_signals()?;
    let mut stdin = io::stdin();
    let mut binaries = Binaries::default();
    let mut trial: Option<Trial> = None;
    let mut unparsed = Vec::new();
    let mut runner_gone = false;

    while !runner_gone || trial.is_some() {
        let [stdout, stderr] = trial.as_ref().map_or([None, None], Trial::output_descriptors);
        let requests = (!runner_gone).then(|| stdin.as_fd());
        let patience = trial.as_ref().is_some_and(Trial::is_being_killed).then_some(KILL_INTERVAL_MS);
        let [has_request, has_signal, has_stdout, has_stderr] =
            await_input([requests, Some(signals.as_fd()), stdout, stderr], patience);
        let mut events = Vec::new();

        if has_request {
            let mut chunk = [0; 1 << 16];
            let length = stdin.read(&mut chunk).unwrap_or(0);
            runner_gone = length == 0;
            unparsed.extend_from_slice(&chunk[..length]);
            while let Some(end) = unparsed.iter().position(|&byte| byte == b'\n') {
                let request = serde_json::from_slice(&unparsed[..end])?;
                unparsed.drain(..=end);
                answer(request, &mut trial, &mut binaries, &mut events);
            }
        }
        if has_signal {
            // SIGCHLD does not queue, but one may be pending for the process and one for this thread.
            let _ = (signals.read_signal(), signals.read_signal());
        }
        if let Some(running) = &mut trial {
            if runner_gone {
                running.kill();
            }
            if has_stdout || has_stderr {
                running.read_output();
            }
            if !running.reap(&mut binaries, &mut events) {
                events.push(running.finish(runner_gone));
                trial = None;
            }
        }
        // If the runner is gone, the next wait says so.
        let _ = print(&events);
    }
    Ok(())
}

fn answer(request: Request, trial: &mut Option<Trial>, binaries: &mut Binaries, events: &mut Vec<Event>) {
    match (request, trial.as_mut()) {
        (Request::Start(start), None) => match Trial::start(*start, events) {
            Ok(started) => *trial = Some(started),
            Err(error) => events.push(Event::Refused { message: error.to_string() }),
        },
        (Request::List, Some(running)) => events.push(Event::Processes { pids: running.processes() }),
        (Request::Snapshot(request), Some(running)) => running.snapshot(&request, binaries, events),
        (Request::Terminate, Some(running)) => running.terminate(),
        (Request::Kill, Some(running)) => running.kill(),
        (Request::Deliver { signal }, Some(running)) => running.deliver(signal),
        (Request::Release, Some(running)) => {
            running.deliver(None);
            events.push(running.finish(false));
            *trial = None;
        }
        // The runner starts a cell only after the last one's `done`.
        (Request::Start(_), Some(_)) => {}
        // The trial ended while the request was on its way; the runner has its `done` event.
        (_, None) => {}
    }
}

/// A descriptor that is readable when a child or tracee has changed state.
fn child_signals() -> nix::Result<SignalFd> {
    let set = SigSet::from(Signal::SIGCHLD);
    set.thread_block()?;
    SignalFd::with_flags(&set, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)
}

/// Waits until some of the descriptors are readable or closed, and says which.
fn await_input<const N: usize>(descriptors: [Option<BorrowedFd>; N], timeout_ms: Option<u16>) -> [bool; N] {
    let mut entries: Vec<_> = descriptors.iter().flatten().map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    // After an interruption nothing is ready, and the caller comes back.
    let _ = poll(&mut entries, timeout_ms);
    let mut ready = entries.iter().map(|entry| entry.any().unwrap_or(true));
    descriptors.map(|descriptor| descriptor.is_some() && ready.next() == Some(true))
}
