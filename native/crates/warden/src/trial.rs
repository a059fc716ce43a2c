//! One running cell, and the runner's requests about it.

use std::{ffi::c_int, fs, io, process};

use serde_json::{Value, json};

use crate::{binary::Binaries, launch::launch, output::Output, procfs, ptrace, snapshot::snapshot, tracer::Tracer};

pub struct Trial {
    tracer: Tracer,
    traced: bool,
    output: [Output; 2],
    folder: Option<String>,
    being_killed: bool,
}

impl Trial {
    pub fn start(request: &Value, events: &mut Vec<Value>) -> io::Result<Self> {
        let cell = launch(request)?;
        events.push(json!({ "event": "started", "pid": cell.pid, "traced": cell.traced, "fixedAddresses": cell.fixed_addresses }));
        let keep = request["keepBytes"].as_u64().unwrap_or(0) as usize;
        Ok(Self {
            tracer: Tracer::new(cell.pid),
            traced: cell.traced,
            output: [Output::new(cell.stdout, keep), Output::new(cell.stderr, keep)],
            folder: request["folder"].as_str().map(str::to_owned),
            being_killed: false,
        })
    }

    pub fn answer(&mut self, request: &Value, binaries: &mut Binaries, events: &mut Vec<Value>) {
        match request["op"].as_str() {
            Some("list") => events.push(json!({ "event": "reply", "value": self.processes() })),
            Some("snapshot") => {
                let threads = snapshot(request, &mut self.tracer, binaries, events);
                events.push(json!({ "event": "reply", "value": threads }));
            }
            Some("terminate") => {
                for pid in self.processes() {
                    send(pid, libc::SIGTERM);
                    send(pid, libc::SIGCONT);
                }
            }
            Some("kill") => self.kill(),
            _ => {}
        }
    }

    fn processes(&self) -> Vec<i32> {
        if self.traced {
            return self.tracer.processes.iter().copied().collect();
        }
        let mut family = procfs::family();
        let mut found = Vec::new();
        let mut parents = vec![process::id() as i32];
        while let Some(parent) = parents.pop() {
            let children = family.remove(&parent).unwrap_or_default();
            found.extend(&children);
            parents.extend(children);
        }
        found
    }

    pub fn kill(&mut self) {
        self.being_killed = true;
    }

    pub fn is_being_killed(&self) -> bool {
        self.being_killed
    }

    pub fn output_descriptors(&self) -> [i32; 2] {
        self.output.each_ref().map(Output::descriptor)
    }

    pub fn read_output(&mut self) {
        self.output.iter_mut().for_each(Output::read);
    }

    /// Handles the waiting changes of state, and says whether any process of the cell is left.
    pub fn reap(&mut self, binaries: &mut Binaries, events: &mut Vec<Value>) -> bool {
        if self.being_killed {
            // An untraced process is killed once it is our own child, when its pid cannot have been reused.
            let children = procfs::family().remove(&(process::id() as i32)).unwrap_or_default();
            self.tracer.processes.iter().chain(&children).for_each(|&pid| send(pid, libc::SIGKILL));
        }
        // Bounded, so that a storm of signals or forks cannot keep a request to kill from being read.
        for _ in 0..256 {
            match ptrace::next_change(-1) {
                Ok(Some(change)) => self.tracer.handle(change, binaries, events),
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
        // SAFETY: the signal is blocked, so this only makes the next poll return at once.
        unsafe { libc::raise(libc::SIGCHLD) };
        true
    }

    pub fn finish(&mut self, runner_gone: bool) -> Value {
        self.read_output();
        if let Some(folder) = self.folder.as_ref().filter(|_| runner_gone) {
            let _ = fs::remove_dir_all(folder);
        }
        json!({ "event": "done", "stdout": self.output[0].to_json(), "stderr": self.output[1].to_json() })
    }
}

fn send(pid: i32, signal: c_int) {
    // SAFETY: plain integer arguments; `pid` is positive and one of the cell's.
    unsafe { libc::kill(pid, signal) };
}
