//! Checks the memory that common system calls are given. The kernel would only return EFAULT, or copy the poison.
#![allow(clashing_extern_declarations, reason = "each passes its arguments on without knowing their types")]

use crate::next::Next;
use crate::processor::Frame;
use crate::protocol::Access;
use crate::{guard, report};

#[derive(Clone, Copy)]
enum Argument {
    /// The places of an address and of its length, all of which the kernel reads.
    Sent(usize, usize),
    /// The same for room that the kernel may fill. Offering too much is not yet an overflow.
    Filled(usize, usize),
    Text(usize),
    /// The places of a list of `iovec` and of its length.
    Vectors(usize, usize),
}
use Argument::*;

#[inline(always)]
fn check(name: &'static str, argument: Argument, values: [usize; 6]) {
    match argument {
        Sent(address, length) => check_bytes(name, values[address], values[length]),
        Filled(address, length) => check_bytes(name, values[address], values[length].min(1)),
        Text(address) => check_bytes(name, values[address], 1),
        Vectors(list, count) if guard::is_on() && values[list] != 0 && values[count] as u32 <= 1024 => {
            for index in 0..values[count] as u32 as usize {
                // SAFETY: the caller says that the list has this many. If it was freed, this read is reported.
                let [address, length] = unsafe { *(values[list] as *const [usize; 2]).add(index) };
                check_bytes(name, address, length.min(1));
            }
        }
        Vectors(..) => {}
    }
}

#[inline(always)]
fn check_bytes(name: &'static str, address: usize, length: usize) {
    if length > 0 && guard::owns(address) {
        check_guarded(name, address, length);
    }
}

#[inline(never)]
fn check_guarded(name: &'static str, address: usize, length: usize) {
    let result = guard::lock().arena.check_use(address, length);
    if let Err(damage) = result {
        report::abort(damage, Access::SystemCall(name), Frame::here());
    }
}

macro_rules! checked {
    ($($($name:ident)+: $arguments:expr;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize {
            static NEXT: Next = Next::new(match std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            });
            for argument in $arguments {
                check(stringify!($name), argument, [a, b, c, d, e, f]);
            }
            // SAFETY: it is the caller's own call.
            unsafe { NEXT.get()(a, b, c, d, e, f) }
        }
    )+)*};
}

checked! {
    write pwrite pwrite64 send sendto: [Sent(1, 2)];
    read pread pread64 recv recvfrom: [Filled(1, 2)];
    readv writev: [Vectors(1, 2)];
    open open64 access unlink mkdir rmdir: [Text(0)];
    openat openat64: [Text(1)];
    rename: [Text(0), Text(1)];
    setxattr lsetxattr: [Text(0), Text(1), Sent(2, 3)];
    getxattr lgetxattr: [Text(0), Text(1), Filled(2, 3)];
    fsetxattr: [Text(1), Sent(2, 3)];
    fgetxattr: [Text(1), Filled(2, 3)];
}
