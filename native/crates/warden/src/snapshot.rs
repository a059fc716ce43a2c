//! The stacks of every thread of a cell that is about to be killed.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::inject::{Borrowed, NodeFunctions};
use crate::{binary::Binaries, procfs, ptrace, resources, stack::AddressSpace, tracer::Tracer};

/// After this long, threads get no JavaScript stack; after twice as long, no stack. The kill must not wait for ever.
const BUDGET: Duration = Duration::from_secs(2);

/// `request` names the threads that run JavaScript, and a `scratch` path for them to write to.
pub fn snapshot(request: &Value, tracer: &mut Tracer, binaries: &mut Binaries, events: &mut Vec<Value>) -> Vec<Value> {
    let started = Instant::now();
    let runs_js = |tid: i32| request["jsThreads"].as_array().is_some_and(|tids| tids.contains(&json!(tid)));
    let mut processes: Vec<i32> = tracer.processes.iter().copied().collect();
    processes.sort_unstable();
    let mut stacks = Vec::new();

    for pid in processes {
        let Ok(mut space) = AddressSpace::open(pid, binaries) else { continue };
        let node = runs_js(pid).then(|| NodeFunctions::find(&space)).flatten();
        let resources = resources::measure(pid);
        for tid in procfs::threads(pid) {
            if started.elapsed() > 2 * BUDGET {
                return stacks;
            }
            let stopped = ptrace::interrupt(tid).then(|| ptrace::await_change(tid, BUDGET / 2));
            let Some(change) = stopped.flatten() else { continue };
            let mut pending = Some(change);
            if let Some(registers) = ptrace::registers(tid).filter(|_| change.is_stop()) {
                let frames = space.frames(&registers);
                let in_addon =
                    frames.iter().any(|frame| frame["library"].as_str().is_some_and(|l| l.ends_with(".node")));
                let mut stack = json!({ "pid": pid, "tid": tid, "name": procfs::thread_name(tid), "frames": frames });
                stack["resources"] = resources.clone();
                if let (Some(node), Some(scratch)) = (&node, request["scratch"].as_str())
                    && runs_js(tid)
                    && change.event() == libc::PTRACE_EVENT_STOP
                    && started.elapsed() < BUDGET
                {
                    let mut thread = Borrowed::new(tid, registers, &space.memory);
                    stack["js"] = json!(thread.js_stack(node, in_addon, &format!("{scratch}-{tid}")));
                    pending = thread.give_back();
                }
                stacks.push(stack);
            }
            if let Some(change) = pending {
                tracer.handle(change, binaries, events);
            }
        }
    }
    stacks
}
