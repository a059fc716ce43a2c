//! Stands in for the C library's allocator. A new block is guarded if an addon asks for it. An old one goes back by its
//! address, whoever frees it: addons hand blocks to Node, and end their functions with a jump to `free`.

use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::arena::{ALIGNMENT, LARGEST_SHARED};
use crate::guard;
use crate::modules::{self, Owner};
use crate::next::{CALLOC, FREE, MALLOC, MEMALIGN, Next, REALLOC};
use crate::processor::{Frame, export_with_caller};

export_with_caller! {
    malloc => on_malloc,
    calloc => on_calloc,
    realloc => on_realloc,
    free => on_free,
    memalign => on_memalign,
    aligned_alloc => on_memalign,
    posix_memalign => on_posix_memalign,
}

static ALIGNED_ALLOC: Next = Next::new(c"aligned_alloc");
static POSIX_MEMALIGN: Next = Next::new(c"posix_memalign");
static USABLE_SIZE: Next = Next::new(c"malloc_usable_size");
/// All the functions that this file stands in for.
pub static NEXT: [&Next; 8] =
    [&MALLOC, &CALLOC, &REALLOC, &FREE, &MEMALIGN, &ALIGNED_ALLOC, &POSIX_MEMALIGN, &USABLE_SIZE];

static IS_IN_PLACE: AtomicBool = AtomicBool::new(false);

/// Whether the process's `malloc` is this one. Its address does not tell, since that may be a stub in Node.
pub fn is_in_place() -> bool {
    // SAFETY: it is `malloc`, and no allocator can give this much.
    let call = |address| unsafe { std::mem::transmute::<usize, extern "C" fn(usize) -> usize>(address)(usize::MAX) };
    crate::node::find(c"malloc").map(call).is_some() && IS_IN_PLACE.load(Relaxed)
}

/// The dynamic linker allocates while it sets up thread-local variables, so none is touched before it is ruled out.
#[inline(always)]
fn guarded(size: usize, alignment: usize, caller: Frame) -> Option<usize> {
    let is_hosts = || modules::known().at(caller.pc).is_some_and(|module| module.file.owner == Owner::Host);
    if !guard::is_on() || is_hosts() || !alignment.is_power_of_two() {
        return None;
    }
    keeping_errno(|| guard::allocate(size, alignment, caller))
}

unsafe extern "C" fn on_malloc(size: usize, _: usize, _: usize, pc: usize, sp: usize, fp: usize) -> usize {
    if size == usize::MAX {
        IS_IN_PLACE.store(true, Relaxed);
    }
    let Some(block) = guarded(size, ALIGNMENT, Frame::returning(pc, sp, fp)) else {
        // SAFETY: it is the caller's own call.
        return unsafe { MALLOC.call(size, 0, 0) };
    };
    // A workload's values are compared with a baseline, so a read of uninitialised memory then shows.
    if crate::leaks::are_calls_marked() && size <= LARGEST_SHARED {
        // SAFETY: the new block has this size.
        unsafe { ptr::write_bytes(block as *mut u8, 0x5a, size) };
    }
    block
}

unsafe extern "C" fn on_calloc(count: usize, each: usize, _: usize, pc: usize, sp: usize, fp: usize) -> usize {
    let block = guarded(count.saturating_mul(each), ALIGNMENT, Frame::returning(pc, sp, fp));
    // SAFETY: it is the caller's own call.
    block.unwrap_or_else(|| unsafe { CALLOC.call(count, each, 0) })
}

unsafe extern "C" fn on_memalign(alignment: usize, size: usize, _: usize, pc: usize, sp: usize, fp: usize) -> usize {
    // SAFETY: it is the caller's own call. In glibc, `aligned_alloc` is `memalign`.
    guarded(size, alignment, Frame::returning(pc, sp, fp))
        .unwrap_or_else(|| unsafe { MEMALIGN.call(alignment, size, 0) })
}

unsafe extern "C" fn on_posix_memalign(
    out: usize,
    alignment: usize,
    size: usize,
    pc: usize,
    sp: usize,
    fp: usize,
) -> usize {
    let block = if alignment >= 8 { guarded(size, alignment, Frame::returning(pc, sp, fp)) } else { None };
    // SAFETY: it is the caller's own call, and `out` is where the caller wants the address.
    unsafe {
        let Some(block) = block else { return POSIX_MEMALIGN.call(out, alignment, size) };
        *(out as *mut usize) = block;
    }
    0
}

/// A guarded block always moves, so that a pointer to the old one is caught.
unsafe extern "C" fn on_realloc(old: usize, size: usize, _: usize, pc: usize, sp: usize, fp: usize) -> usize {
    let caller = Frame::returning(pc, sp, fp);
    if !guard::owns(old) {
        let block = if old == 0 { guarded(size, ALIGNMENT, caller) } else { None };
        // SAFETY: it is the caller's own call.
        return block.unwrap_or_else(|| unsafe { REALLOC.call(old, size, 0) });
    }
    let old_size = guard::size_to_move(old, caller);
    // What has grown this large may grow on in small steps, and copying it at each would take quadratic time.
    let may_be_guarded = old_size < LARGEST_MOVED;
    let block = if size > 0 && may_be_guarded { guarded(size, ALIGNMENT, caller) } else { None };
    // SAFETY: any size may be asked for.
    let new = block.unwrap_or_else(|| if size > 0 { unsafe { MALLOC.call(size, 0, 0) } } else { 0 });
    if new != 0 {
        // SAFETY: both blocks are live and apart, and have this many bytes.
        unsafe { ptr::copy_nonoverlapping(old as *const u8, new as *mut u8, old_size.min(size)) };
    }
    if new != 0 || size == 0 {
        keeping_errno(|| guard::free(old, caller));
    }
    new
}

const MOST_CLEARED: usize = 1 << 20;
const LARGEST_MOVED: usize = 256 << 10;

unsafe extern "C" fn on_free(address: usize, _: usize, _: usize, pc: usize, sp: usize, fp: usize) {
    if guard::owns(address) {
        keeping_errno(|| guard::free(address, Frame::returning(pc, sp, fp)));
    } else {
        // SAFETY: it is the caller's own call, so the block is live until then, and nobody needs its bytes.
        unsafe {
            // The collector lists the weak references that it has cleared. Its old lists must not pass for pointers to them.
            if address != 0 && crate::script::is_any_collecting() {
                ptr::write_bytes(address as *mut u8, 0, USABLE_SIZE.call(address, 0, 0).min(MOST_CLEARED));
            }
            FREE.call(address, 0, 0);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc_usable_size(address: *mut libc::c_void) -> usize {
    if guard::owns(address as usize) {
        return guard::lock().arena.find(address as usize).map_or(0, |(_, block)| block.size as usize);
    }
    // SAFETY: it is the caller's own call.
    unsafe { USABLE_SIZE.call(address as usize, 0, 0) }
}

/// The caller may be holding on to an earlier error.
#[inline(always)]
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's own.
    let (place, errno) = unsafe { (libc::__errno_location(), *libc::__errno_location()) };
    let result = work();
    // SAFETY: as above.
    unsafe { *place = errno };
    result
}
