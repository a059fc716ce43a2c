//! Where every redirected call arrives.

use std::sync::OnceLock;

use crate::api::{Function, Status};
use crate::call::{Call, Callback, MAX_ARGUMENTS};
use crate::{callbacks, hooks};

/// Stubs below this number stand for Node's functions, and the rest for addons' callbacks.
pub const FUNCTION_STUBS: usize = 512;
pub const STUBS: usize = FUNCTION_STUBS + callbacks::CAPACITY;

/// Node's functions, by stub.
pub static REAL: OnceLock<Vec<Real>> = OnceLock::new();

pub struct Real {
    function: Function,
    address: usize,
    takes_callbacks: bool,
}

impl Real {
    pub fn new(function: Function, address: usize) -> Self {
        Self { takes_callbacks: callbacks::are_given_to(&function), function, address }
    }
}

/// What a stub saves of a call. `processor` depends on this layout.
#[repr(C)]
pub struct Frame {
    arguments: [usize; MAX_ARGUMENTS],
    double: f64,
    caller: usize,
    stub: usize,
}

/// A C++ exception or `pthread_exit` in an addon's callback unwinds through here, as it would without the watcher.
pub extern "C-unwind" fn dispatch(frame: &mut Frame) -> usize {
    let Frame { arguments, double, caller, stub } = frame;
    if let Some(slot) = stub.checked_sub(FUNCTION_STUBS) {
        let (role, address) = callbacks::in_slot(slot);
        let callback = Callback { role, address, arguments };
        hooks::entering(&callback);
        // SAFETY: the slot holds the callback that Node meant, and these are its arguments.
        let result = unsafe { forward(address, arguments, *double) };
        hooks::left(&callback);
        return result;
    }
    let Real { function, address, takes_callbacks } =
        &REAL.get().expect("stubs are handed out after the table is set")[*stub];
    let mut call = Call { function, arguments, caller: *caller };
    hooks::before(&mut call);
    let redirected = takes_callbacks.then(|| callbacks::redirect(function, *call.arguments));
    // SAFETY: this is the function that the addon meant, with its arguments. A stub does what its callback does.
    let result = unsafe { forward(*address, redirected.as_ref().unwrap_or(call.arguments), *double) };
    if function.has_status {
        hooks::after(&call, result as Status);
    }
    result
}

/// # Safety
/// `address` is a C function, and it is sound to call it with those of the arguments that it declares.
#[inline(always)]
unsafe fn forward(address: usize, arguments: &[usize; MAX_ARGUMENTS], double: f64) -> usize {
    type W = usize;
    type Widest = extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W, f64) -> W;
    // SAFETY: on both processors integers and doubles are passed apart, each in order, and the caller clears the
    // stack, so a function ignores the arguments that it does not declare.
    let function = unsafe { std::mem::transmute::<usize, Widest>(address) };
    let [a, b, c, d, e, f, g, h, i, j, k] = *arguments;
    function(a, b, c, d, e, f, g, h, i, j, k, double)
}
