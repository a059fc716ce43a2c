//! Turns addresses into a library and an offset, which the runner can name after the process has gone.
//!
//! These functions may wait for the dynamic linker, which may itself be running an addon's constructor. So call them
//! with no lock held.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;

use crate::{elf::Object, protocol::Place};

pub const MAX_FRAMES: usize = 24;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Library {
    pub path: String,
    pub range: Range<usize>,
    bias: usize,
}

impl Library {
    pub fn containing(address: usize) -> Option<Self> {
        let object = Object::containing(address)?;
        let (range, bias) = (object.range(), object.bias);
        let executable = || Some(std::env::current_exe().ok()?.to_string_lossy().into_owned());
        Some(Self { path: if object.path.is_empty() { executable()? } else { object.path }, range, bias })
    }

    /// The place of an address within it, even after it has been unloaded.
    pub fn place(&self, address: usize) -> Place {
        Place { library: self.path.clone(), offset: address - self.range.start, file_address: address - self.bias }
    }
}

/// None for an address in no library.
pub fn describe(address: usize) -> Option<Place> {
    Library::containing(address).map(|library| library.place(address))
}

/// Whether an address is in the watcher itself.
pub fn is_own(address: usize) -> bool {
    static OWN: OnceLock<Range<usize>> = OnceLock::new();
    let find = || Object::containing(is_own as *const () as usize).map(|own| own.range()).unwrap_or_default();
    OWN.get_or_init(find).contains(&address)
}

/// Up to `limit` of this thread's return addresses, innermost first, without the watcher's. It takes microseconds.
pub fn return_addresses(limit: usize) -> Vec<usize> {
    type Walk = (usize, Vec<usize>);
    #[allow(improper_ctypes, reason = "the unwinder passes the reference on without reading it")]
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Walk) -> c_int, walk: &mut Walk) -> c_int;
        fn _Unwind_GetIP(context: *mut c_void) -> usize;
    }
    #[allow(improper_ctypes_definitions, reason = "as above")]
    extern "C" fn visit(context: *mut c_void, (limit, found): &mut Walk) -> c_int {
        // SAFETY: the unwinder passes the context of the frame that it is at.
        let address = unsafe { _Unwind_GetIP(context) };
        if address != 0 && !is_own(address) {
            found.push(address);
        }
        (found.len() >= *limit).into()
    }
    let mut walk = (limit, Vec::new());
    // SAFETY: the unwinder only reads the stack, and hands `walk` back to `visit`.
    unsafe { _Unwind_Backtrace(visit, &mut walk) };
    walk.1
}
