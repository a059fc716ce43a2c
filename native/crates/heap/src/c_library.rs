//! Rewrites the C library's own symbols, for the libraries that are loaded later.
//!
//! `LD_PRELOAD` does not reach one that is opened with `RTLD_DEEPBIND`, or that looks `free` up in the C library itself,
//! as a foreign function interface does. And one that maps memory has a heap which the guard cannot see.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::elf::Object;
use crate::processor::Frame;
use crate::protocol::Event;
use crate::stacks::{Stack, Wanted};
use crate::{malloc, node, report};

/// Less is a lock's page or the like.
const SMALLEST_HEAP: usize = 64 << 10;

static MMAP: AtomicUsize = AtomicUsize::new(0);

pub fn start() -> Result<(), String> {
    let library = node::find(c"gnu_get_libc_version").and_then(Object::containing).ok_or("glibc was not found")?;
    // An allocator that the user preloads may yet look for the one after it, and must not find this one.
    let is_last = malloc::NEXT.iter().all(|next| library.range().contains(&(next.get() as usize)));
    for (name, symbol) in library.symbols(b"") {
        let is_mmap = name == c"mmap" || name == c"mmap64";
        let stand_in = match is_last && malloc::NEXT.iter().any(|next| next.name == name) {
            true => node::find(name),
            false => is_mmap.then_some(on_mmap as *const () as usize),
        };
        let Some(stand_in) = stand_in else { continue };
        // SAFETY: the symbol is in a table that stays mapped, and gets a function that does the same.
        unsafe {
            if is_mmap {
                MMAP.store(library.bias + (*symbol).st_value as usize, Relaxed);
            }
            let value = stand_in.wrapping_sub(library.bias);
            library.patch(&raw mut (*symbol).st_value as usize, value).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}

type Mmap = unsafe extern "C" fn(usize, usize, c_int, c_int, c_int, usize) -> usize;

unsafe extern "C" fn on_mmap(at: usize, length: usize, access: c_int, flags: c_int, file: c_int, from: usize) -> usize {
    let is_plain = flags & (libc::MAP_ANONYMOUS | libc::MAP_STACK) == libc::MAP_ANONYMOUS;
    if is_plain && access == libc::PROT_READ | libc::PROT_WRITE && length >= SMALLEST_HEAP {
        let caller = Stack::take(Frame::here(), 1, Wanted::Any);
        if let Some(file) = caller.addon().filter(|file| !file.maps_memory.swap(true, Relaxed)) {
            report::write(Event::MapsMemory { library: file.path.clone() });
        }
    }
    // SAFETY: it is the caller's own call, and `start` stored the function before it gave this one out.
    unsafe { std::mem::transmute::<usize, Mmap>(MMAP.load(Relaxed))(at, length, access, flags, file, from) }
}
