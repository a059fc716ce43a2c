//! Explains a segfault in the arena. The handler is set after Node's, and passes on every other fault, as WebAssembly's
//! bounds checks need.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use crate::processor::{Frame, was_write};
use crate::protocol::Access;
use crate::{guard, report};

static EARLIER: OnceLock<libc::sigaction> = OnceLock::new();

pub fn start() {
    // SAFETY: zeros are a valid action, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
        EARLIER.get_or_init(|| action);
        action.sa_sigaction = on_fault as *const () as usize;
        action.sa_flags |= libc::SA_SIGINFO;
        libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
    }
}

/// The fault is in the program's own code, which holds no lock of the allocator's. So the handler may allocate.
unsafe extern "C" fn on_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both, and fills in the address of a fault that it raised itself.
    let (is_raised, address) = unsafe { ((*info).si_code > 0, (*info).si_addr() as usize) };
    let found = if is_raised && guard::owns(address) { guard::lock().arena.check_use(address, 1).err() } else { None };
    let Some(damage) = found else {
        // SAFETY: these are the kernel's arguments.
        return unsafe { pass_on(EARLIER.get(), signal, info, context) };
    };
    // SAFETY: the kernel passes the interrupted thread's context.
    let context = unsafe { &*context.cast::<libc::ucontext_t>() };
    let frame = Frame::of_signal(context);
    // SAFETY: the thread called a poisoned pointer, and has run nothing there.
    let frame = if frame.pc == address { unsafe { frame.caller() } } else { frame };
    let access = was_write(context).map_or(Access::Use, |is_write| if is_write { Access::Write } else { Access::Read });
    report::damage(damage, access, frame);
    // SAFETY: plain arguments. The instruction now faults again, and the process dies of that.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// # Safety
/// The arguments are those that the kernel gave to a handler.
pub unsafe fn pass_on(
    earlier: Option<&libc::sigaction>,
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    // SAFETY: the earlier handler was set for this signal, and ignores arguments that it does not declare.
    unsafe {
        match earlier.map_or(libc::SIG_DFL, |earlier| earlier.sa_sigaction) {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler => mem::transmute::<usize, Handler>(handler)(signal, info, context),
        }
    }
}
