//! The stacks of every thread of a cell that is about to be killed.

use std::time::{Duration, Instant};

use crate::inject::{Borrowed, NodeFunctions};
use crate::processor::Registers;
use crate::protocol::{Event, Snapshot, ThreadStack};
use crate::{binary::Binaries, procfs, ptrace, resources, stack::AddressSpace, tracer::Tracer};

/// After this long, threads get no JavaScript stack; after twice as long, no stack. The kill must not wait for ever.
const BUDGET: Duration = Duration::from_secs(2);

pub fn snapshot(
    request: &Snapshot,
    tracer: &mut Tracer,
    binaries: &mut Binaries,
    events: &mut Vec<Event>,
) -> Vec<ThreadStack> {
    let started = Instant::now();
    let runs_js = |tid: i32| request.js_threads.contains(&tid);
    let mut processes: Vec<i32> = tracer.processes.iter().copied().collect();
    processes.sort_unstable();
    let mut stacks = Vec::new();

    'all: for pid in processes {
        let Ok(mut space) = AddressSpace::open(pid, binaries) else { continue };
        let node = runs_js(pid).then(|| NodeFunctions::find(&space)).flatten();
        let resources = resources::measure(pid);
        let mut threads = procfs::threads(pid);
        threads.sort_by_key(|tid| request.js_threads.iter().position(|js| js == tid).unwrap_or(usize::MAX));
        for tid in threads {
            if started.elapsed() > 2 * BUDGET {
                break 'all;
            }
            let stopped = ptrace::interrupt(tid).then(|| ptrace::await_change(tid, BUDGET / 2));
            let Some(change) = stopped.flatten() else { continue };
            let mut pending = Some(change);
            if let Some(registers) = Registers::read(tid).filter(|_| change.is_stop()) {
                let frames = space.frames(&registers);
                let in_addon = frames.iter().any(|frame| frame.library.as_ref().is_some_and(|l| l.ends_with(".node")));
                let name = procfs::thread_name(tid);
                let mut stack = ThreadStack { pid, tid, name, frames, js: None, resources };
                if let Some(node) = &node
                    && runs_js(tid)
                    && change.event() == libc::PTRACE_EVENT_STOP
                    && started.elapsed() < BUDGET
                {
                    let mut thread = Borrowed::new(tid, registers, &space.memory);
                    stack.js = thread.js_stack(node, in_addon, &format!("{}-{tid}", request.scratch));
                    pending = thread.give_back();
                }
                stacks.push(stack);
            }
            if let Some(change) = pending {
                tracer.handle(change, binaries, events);
            }
        }
    }
    stacks.sort_by_key(|stack| (stack.pid, stack.tid != stack.pid, stack.tid));
    stacks
}
