//! One running cell, and the runner's requests about it.

use std::{fs, io, os::fd::BorrowedFd, process};

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;

use crate::attached::{self, Interrupts};
use crate::protocol::{Event, Snapshot, Start};
use crate::{binary::Binaries, launch::launch, output::Output, procfs, ptrace, snapshot::snapshot, tracer::Tracer};

pub struct Trial {
    tracer: Tracer,
    main: i32,
    traced: bool,
    output: [Output; 2],
    folder: Option<String>,
    being_killed: bool,
}

impl Trial {
    pub fn start(request: Start, events: &mut Vec<Event>) -> io::Result<Self> {
        let cell = launch(&request)?;
        events.push(Event::Started { pid: cell.pid, traced: cell.traced, fixed_addresses: cell.fixed_addresses });
        let keep = request.keep_bytes;
        let ignored = request.inherited.map(|inherited| inherited.ignored_signals).unwrap_or_default();
        let interrupts = (request.attached == Some(true)).then(|| Interrupts::new(cell.pid, ignored));
        let mut tracer = Tracer::new(cell.pid, interrupts);
        (tracer.additions, tracer.crash_scratch) = (request.additions.unwrap_or_default(), request.crash_scratch);
        tracer.listed = (request.lists_addons == Some(true)).then(Default::default);
        Ok(Self {
            tracer,
            main: cell.pid,
            traced: cell.traced,
            output: [Output::new(cell.stdout, keep), Output::new(cell.stderr, keep)],
            folder: request.folder,
            being_killed: false,
        })
    }

    pub fn snapshot(&mut self, request: &Snapshot, binaries: &mut Binaries, events: &mut Vec<Event>) {
        let threads = snapshot(request, &mut self.tracer, binaries, events);
        events.push(Event::Stacks { threads });
    }

    pub fn terminate(&self) {
        for pid in self.processes() {
            send(pid, Signal::SIGTERM);
            send(pid, Signal::SIGCONT);
        }
    }

    pub fn deliver(&mut self, to_main: Option<i32>) {
        let is_let_go = self.tracer.untraced.contains(&self.main);
        let to_main = to_main.filter(|&signal| {
            let has_arrived = self.tracer.interrupts.as_mut().is_some_and(|all| all.take_arrival(signal));
            !(has_arrived || is_let_go && attached::may_be_typed(signal))
        });
        let held = self.tracer.interrupts.as_mut().map(Interrupts::take).unwrap_or_default();
        for (pid, number) in held.into_iter().chain(to_main.map(|number| (self.main, number))) {
            if let (true, Ok(signal)) = (self.tracer.processes.contains(&pid), Signal::try_from(number)) {
                send(pid, signal);
            }
        }
    }

    pub fn processes(&self) -> Vec<i32> {
        if self.traced && self.tracer.untraced.is_empty() {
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

    pub fn output_descriptors(&self) -> [Option<BorrowedFd<'_>>; 2] {
        self.output.each_ref().map(Output::descriptor)
    }

    pub fn read_output(&mut self) {
        self.output.iter_mut().for_each(Output::read);
    }

    /// Handles the waiting changes of state, and says whether any process of the cell is left.
    pub fn reap(&mut self, binaries: &mut Binaries, events: &mut Vec<Event>) -> bool {
        if self.being_killed {
            // An untraced process is killed once it is our own child, when its pid cannot have been reused.
            let children = procfs::family().remove(&(process::id() as i32)).unwrap_or_default();
            self.tracer.processes.iter().chain(&children).for_each(|&pid| send(pid, Signal::SIGKILL));
        }
        // Bounded, so that a storm of signals or forks cannot keep a request to kill from being read.
        for _ in 0..256 {
            match ptrace::next_change(-1) {
                Ok(Some(change)) => self.tracer.handle(change, binaries, events),
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
        // The signal is blocked, so this only makes the next poll return at once.
        let _ = signal::raise(Signal::SIGCHLD);
        true
    }

    pub fn finish(&mut self, runner_gone: bool) -> Event {
        self.read_output();
        if let Some(folder) = self.folder.as_ref().filter(|_| runner_gone) {
            let _ = fs::remove_dir_all(folder);
        }
        Event::Done { stdout: self.output[0].kept(), stderr: self.output[1].kept() }
    }
}

fn send(pid: i32, signal: Signal) {
    // The process may have just ended.
    let _ = signal::kill(Pid::from_raw(pid), signal);
}
