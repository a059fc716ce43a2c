//! The warden stands between the runner and one cell at a time. It starts the cell, traces every thread of it from
//! outside, keeps its output, takes its stacks and ends it. It decides nothing: the runner does.
//!
//! Requests come on stdin and events go to stdout, one JSON object a line. When stdin closes, because the runner has
//! finished or was killed, the warden ends the cell and removes its folder.
//!
//! `isomatrix-warden inspect FILE [OFFSET...]` describes a binary instead.

mod binary;
mod inject;
mod launch;
mod maps;
mod output;
mod procfs;
mod ptrace;
mod resources;
mod snapshot;
mod stack;
mod tracer;
mod trial;

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::{fs::File, mem, process::ExitCode, ptr};

use serde_json::{Value, json};

use crate::{binary::Binaries, trial::Trial};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match arguments.as_slice() {
        [] => serve(),
        [command, file, offsets @ ..] if command == "inspect" => {
            binary::inspect(file, offsets).and_then(|facts| writeln!(io::stdout(), "{facts}"))
        }
        _ => Err(io::Error::other("usage: isomatrix-warden [inspect FILE [OFFSET...]]")),
    };
    if let Err(error) = result {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn serve() -> io::Result<()> {
    // SAFETY: plain integer arguments. Orphans now become our children, so `setsid` and double forks hide nothing.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    let mut signals = child_signals()?;
    let mut binaries = Binaries::default();
    let mut trial: Option<Trial> = None;
    let mut unparsed = Vec::new();
    let mut runner_gone = false;

    while !runner_gone || trial.is_some() {
        let [stdout, stderr] = trial.as_ref().map_or([-1, -1], Trial::output_descriptors);
        let requests = if runner_gone { -1 } else { libc::STDIN_FILENO };
        let patience = if trial.as_ref().is_some_and(Trial::is_being_killed) { 20 } else { -1 };
        let [has_request, has_signal, has_stdout, has_stderr] =
            poll([requests, signals.as_raw_fd(), stdout, stderr], patience);
        let mut events = Vec::new();

        if has_request {
            let mut chunk = [0; 1 << 16];
            let length = io::stdin().read(&mut chunk).unwrap_or(0);
            runner_gone = length == 0;
            unparsed.extend_from_slice(&chunk[..length]);
            while let Some(end) = unparsed.iter().position(|&byte| byte == b'\n') {
                let request: Value = serde_json::from_slice(&unparsed[..end])?;
                unparsed.drain(..=end);
                match (&mut trial, request["op"].as_str()) {
                    (None, Some("start")) => match Trial::start(&request, &mut events) {
                        Ok(started) => trial = Some(started),
                        Err(error) => events.push(json!({ "event": "refused", "message": error.to_string() })),
                    },
                    (Some(running), _) => running.answer(&request, &mut binaries, &mut events),
                    // The trial ended while the request was on its way; the runner has its `done` event.
                    (None, _) => {}
                }
            }
        }
        if has_signal {
            let _ = signals.read(&mut [0; 1024]);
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
        if !events.is_empty() {
            let text: String = events.iter().map(|event| format!("{event}\n")).collect();
            // If the runner is gone, the next poll says so.
            let _ = io::stdout().write_all(text.as_bytes());
        }
    }
    Ok(())
}

/// A descriptor that is readable when a child or tracee has changed state.
fn child_signals() -> io::Result<File> {
    // SAFETY: the set is initialised before use, and the new descriptor belongs to nothing else.
    unsafe {
        let mut set: libc::sigset_t = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGCHLD);
        libc::sigprocmask(libc::SIG_BLOCK, &set, ptr::null_mut());
        match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

/// Waits until some of the descriptors are readable or closed, and says which. Negative ones are ignored.
fn poll<const N: usize>(descriptors: [RawFd; N], timeout_ms: i32) -> [bool; N] {
    let mut entries = descriptors.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    // SAFETY: `entries` holds N initialised entries.
    unsafe { libc::poll(entries.as_mut_ptr(), N as libc::nfds_t, timeout_ms) };
    entries.map(|entry| entry.revents != 0)
}
