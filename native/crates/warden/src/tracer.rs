//! Follows the cell's threads: how each process ends, and which thread a fatal signal struck.

use std::collections::{HashMap, HashSet};
use std::{ffi::c_int, fs::File};

use crate::attached::Interrupts;
use crate::conflict::Conflicts;
use crate::processor::{self, Registers};
use crate::protocol::{Addition, Crash, Event, Resources, ThreadStack};
use crate::ptrace::{self, Change};
use crate::{addons, binary::Binaries, crash_stack, printed, procfs, quit, resources, stack::AddressSpace, variable};

const FAULT_SIGNALS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP, libc::SIGSYS];

/// A signal that may prove fatal. It need not: V8 handles the segfaults of WebAssembly's bounds checks.
struct Fault {
    signal: c_int,
    address: Option<u64>,
    was_sent: bool,
    registers: Registers,
    /// Where the thread was at the latest delivery. If it dies anywhere else, it had survived this fault.
    last_pc: u64,
    resources: Option<Resources>,
}

impl Fault {
    fn is_stack_overflow(&self) -> bool {
        self.address.is_some_and(|address| {
            address != self.registers.program_counter() && address.abs_diff(self.registers.stack_pointer()) < 1 << 16
        })
    }
}

pub struct Tracer {
    /// Live processes. A tracee's pid cannot be reused before we have waited for it, so these are safe to signal.
    pub processes: HashSet<i32>,
    faults: HashMap<i32, Fault>,
    pub additions: Vec<Addition>,
    /// The processes whose addons are listed as they end. None if that was not asked for.
    pub listed: Option<HashSet<i32>>,
    pub crash_scratch: Option<String>,
    /// The JavaScript stacks of dying threads. A thread is asked only once.
    js_stacks: HashMap<i32, Option<String>>,
    /// Only for an attached cell.
    pub interrupts: Option<Interrupts>,
    conflicts: Option<Conflicts>,
    /// The processes that were let go. Of these, only the main one stays in `processes`, since it is our child.
    pub untraced: HashSet<i32>,
    main: i32,
}

impl Tracer {
    pub fn new(main: i32, interrupts: Option<Interrupts>) -> Self {
        Self {
            processes: HashSet::from([main]),
            faults: HashMap::new(),
            conflicts: interrupts.is_some().then(Conflicts::default),
            interrupts,
            untraced: HashSet::new(),
            main,
            additions: Vec::new(),
            listed: None,
            crash_scratch: None,
            js_stacks: HashMap::new(),
        }
    }

    /// Notes a change and, if the thread has stopped, lets it go on as it would have without us.
    pub fn handle(&mut self, change: Change, binaries: &mut Binaries, events: &mut Vec<Event>) {
        let tid = change.tid;
        if !change.is_stop() {
            self.faults.remove(&tid);
            self.js_stacks.remove(&tid);
            if self.processes.remove(&tid) {
                events.push(ending(change));
            }
            return;
        }
        let signal = change.stop_signal();
        match change.event() {
            0 => {
                if FAULT_SIGNALS.contains(&signal) {
                    self.note_fault(tid, signal);
                    let scratch = self.crash_scratch.as_ref().filter(|_| !self.js_stacks.contains_key(&tid));
                    let is_overflow = self.faults.get(&tid).is_some_and(Fault::is_stack_overflow);
                    let take = |scratch: &String| crash_stack::take(tid, signal, is_overflow, scratch, binaries);
                    if let Some(stack) = scratch.and_then(take) {
                        self.js_stacks.insert(tid, stack.js);
                        return stack.death.into_iter().for_each(|death| self.handle(death, binaries, events));
                    }
                }
                let is_held = self.interrupts.as_mut().is_some_and(|all| all.holds(tid, signal, events));
                ptrace::resume(tid, if is_held { 0 } else { signal });
            }
            libc::PTRACE_EVENT_STOP if signal != libc::SIGTRAP => ptrace::stay_stopped(tid),
            libc::PTRACE_EVENT_STOP => {
                // A stop at each thread's end would change the timing of the races that are looked for.
                if self.listed.as_ref().is_some_and(|listed| !listed.contains(&tid)) && !self.faults.contains_key(&tid)
                {
                    ptrace::pass_at_exit(tid);
                }
                // Every new thread starts with this stop. Only a process's first thread is in a group of its own id.
                // SAFETY: signal 0 only tests that the thread exists.
                if unsafe { libc::syscall(libc::SYS_tgkill, tid, tid, 0) } == 0 {
                    let is_new = self.processes.insert(tid);
                    self.interrupts.iter_mut().filter(|_| is_new).for_each(|all| all.note_process(tid));
                }
                ptrace::resume(tid, 0);
            }
            libc::PTRACE_EVENT_EXEC => {
                if !self.additions.is_empty() {
                    variable::restore(tid, &self.additions);
                }
                if self.release_if_in_conflict(tid, events) {
                    return;
                }
                if let Some(listed) = &mut self.listed {
                    listed.insert(tid);
                    ptrace::stop_at_exit(tid);
                }
                ptrace::resume(tid, 0);
            }
            libc::PTRACE_EVENT_EXIT => {
                events.extend(self.crash(tid, binaries));
                if self.listed.as_mut().is_some_and(|listed| listed.remove(&tid)) {
                    events.extend(addons::at_exit(tid));
                    events.extend(quit::by_addon(tid, binaries));
                }
                ptrace::resume(tid, 0);
            }
            _ => ptrace::resume(tid, 0),
        }
    }

    fn release_if_in_conflict(&mut self, pid: i32, events: &mut Vec<Event>) -> bool {
        let Some(conflicts) = &mut self.conflicts else { return false };
        let name = procfs::thread_name(pid);
        let Some(reason) = conflicts.release(pid) else { return false };
        self.untraced.insert(pid);
        if pid != self.main {
            self.processes.remove(&pid);
        }
        events.push(Event::Untraced { pid, name, reason });
        true
    }

    fn note_fault(&mut self, tid: i32, signal: c_int) {
        let (Some(info), Some(registers)) = (ptrace::signal_info(tid), Registers::read(tid)) else { return };
        // Node's handler raises a segfault again, and the kernel does when the stack has no room for a handler.
        // Only the first delivery has the address. Bun's handler raises an abort again, which hides who aborted.
        let has_address = info.si_code > 0 && info.si_code != libc::SI_KERNEL;
        if let Some(earlier) = self.faults.get_mut(&tid)
            && !has_address
            && earlier.signal == signal
            && (signal != libc::SIGABRT || is_handling(tid, &earlier.registers, &registers))
            && (info.si_code == libc::SI_TKILL || earlier.registers.program_counter() == registers.program_counter())
        {
            earlier.last_pc = registers.program_counter();
            return;
        }
        // Deno's handler turns a stack overflow into an abort. It runs on another stack, which need not lead back.
        if let Some(earlier) = self.faults.get_mut(&tid)
            && signal == libc::SIGABRT
            && earlier.is_stack_overflow()
            && is_handling(tid, &earlier.registers, &registers)
        {
            earlier.signal = signal;
            earlier.last_pc = registers.program_counter();
            return;
        }
        // SAFETY: a fault signal raised by the kernel has `si_addr` filled in.
        let address = has_address.then(|| unsafe { info.si_addr() } as u64);
        // WebAssembly may survive thousands of segfaults a second, so those are measured only once they prove fatal.
        let resources = (signal != libc::SIGSEGV).then(|| resources::measure(tid));
        let (was_sent, last_pc) = (info.si_code == libc::SI_USER, registers.program_counter());
        self.faults.insert(tid, Fault { signal, address, was_sent, registers, last_pc, resources });
        ptrace::stop_at_exit(tid);
    }

    /// The stack of a thread that is dying of its fault, or whose handler for it exits. The process is past saving, so
    /// this delay changes nothing.
    fn crash(&mut self, tid: i32, binaries: &mut Binaries) -> Option<Event> {
        let fault = self.faults.remove(&tid)?;
        let status = ptrace::event_message(tid)? as c_int;
        let now = Registers::read(tid)?;
        let is_killed = libc::WIFSIGNALED(status) && now.program_counter() == fault.last_pc;
        if !is_killed && !is_handling(tid, &fault.registers, &now) {
            return None;
        }
        let mut space = AddressSpace::open(tid, binaries).ok()?;
        if !is_killed && !quit::by_handler(tid, &now, &mut space) {
            return None;
        }
        let stack_overflow = fault.is_stack_overflow();
        let thread = ThreadStack {
            pid: procfs::process_of(tid)?,
            tid,
            name: procfs::thread_name(tid),
            resources: fault.resources.unwrap_or_else(|| resources::measure(tid)),
            frames: space.frames(&fault.registers),
            js: self.js_stacks.get_mut(&tid).and_then(Option::take),
        };
        let refused = fault.address.filter(|_| fault.signal == libc::SIGILL);
        Some(Event::Crash(Box::new(Crash {
            printed: printed::by_crashed(&space, &fault.registers, &thread.frames),
            instruction: refused.and_then(|address| processor::instruction_at(address, &space.memory)),
            addons: addons::mapped(tid),
            thread,
            signal: fault.signal,
            address: fault.address.map(|address| space.describe(address, false)),
            stack_overflow,
            was_sent: fault.was_sent,
        })))
    }
}

/// Whether a thread is still in the handler of a signal that struck it at `earlier`. The kernel then keeps that stack
/// pointer and program counter side by side, above the handler's frames.
fn is_handling(tid: i32, earlier: &Registers, now: &Registers) -> bool {
    const MOST_WORDS: u64 = 8192;
    let Ok(memory) = File::open(format!("/proc/{tid}/mem")) else { return false };
    let words = procfs::read_words(&memory, now.stack_pointer(), MOST_WORDS);
    words.windows(2).any(|pair| pair == [earlier.stack_pointer(), earlier.program_counter()])
}

fn ending(change: Change) -> Event {
    Event::Exit {
        pid: change.tid,
        exit_code: libc::WIFEXITED(change.status).then(|| libc::WEXITSTATUS(change.status)),
        signal: libc::WIFSIGNALED(change.status).then(|| libc::WTERMSIG(change.status)),
        peak_bytes: change.peak_resident_bytes,
    }
}
