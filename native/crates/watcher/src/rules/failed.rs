//! A call that fails leaves its output variable as it was. The watcher notes what is in it, and looks for that among the
//! arguments of later calls. It does not overwrite the variable, which may hold a default that the addon means to use.

use std::cell::Cell;
use std::io::Error;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::report::{Misuse, Rule};
use super::thread::{Step, Thread};
use super::{outputs, table, values};
use crate::api::{Api, Kind, Status};
use crate::{call::Call, log};

const KEPT: usize = 4;

#[derive(Clone, Copy)]
struct Failure {
    kind: Kind,
    step: Step,
    status: Status,
}

/// A thread's latest failed calls, each with what its variable held.
#[derive(Default)]
pub struct Failures {
    held: [Cell<usize>; KEPT],
    calls: [Cell<Option<Failure>>; KEPT],
    count: Cell<usize>,
}

pub fn remember(thread: &Thread, call: &Call, status: Status) {
    if call.api() == Api::napi_get_cb_info {
        return;
    }
    let failures = &thread.failures;
    let held = outputs(call).filter_map(|(kind, variable)| Some((kind, peek(variable)?)));
    for (kind, held) in held.filter(|&(kind, held)| held != 0 && !may_be_real(thread, kind, held)) {
        let index = failures.count.replace(failures.count.get() + 1) % KEPT;
        failures.held[index].set(held);
        failures.calls[index].set(Some(Failure { kind, step: thread.step(call), status }));
    }
}

/// Has the kernel copy a word. Node has not touched the variable, so it may be unset, or not be there at all.
fn peek(variable: usize) -> Option<usize> {
    static SAID: AtomicBool = AtomicBool::new(false);
    let mut word = 0_usize;
    let [to, from] = [(&raw mut word).cast(), variable as *mut _]
        .map(|iov_base| libc::iovec { iov_base, iov_len: size_of::<usize>() });
    // SAFETY: the kernel writes only to `word`, and answers a bad address with an error.
    let copied = unsafe { libc::process_vm_readv(log::thread_id(), &to, 1, &from, 1, 0) };
    if copied < 0 && Error::last_os_error().raw_os_error() != Some(libc::EFAULT) && !SAID.swap(true, Relaxed) {
        log::notice("The outputs of failed Node-API calls were not checked: this system refuses process_vm_readv.");
    }
    (copied == size_of::<usize>() as isize).then_some(word)
}

#[inline]
pub fn check(thread: &Thread, kind: Kind, handle: usize) -> Result<(), Box<Misuse>> {
    let failures = &thread.failures;
    let found = failures.held.iter().position(|held| held.get() == handle).and_then(|at| failures.calls[at].get());
    match found {
        Some(Failure { kind: made, step, status })
            if made == kind && handle != 0 && !may_be_real(thread, kind, handle) =>
        {
            let rule = Rule::FailedOutput;
            Err(Box::new(Misuse { rule, kind, owner: None, made: step, ended: None, status: Some(status) }))
        }
        _ => Ok(()),
    }
}

/// What an unset variable happens to hold may be a real handle, which the addon also has in another variable.
fn may_be_real(thread: &Thread, kind: Kind, handle: usize) -> bool {
    match kind {
        Kind::Value => values::may_be_real(thread, handle),
        _ => table::with(kind, handle, |_| ()).is_some(),
    }
}
