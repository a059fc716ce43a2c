//! The functions that this library stands in for: the C library's, or those of an allocator that the user preloads.

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

/// Any C function of up to six integers and pointers. It ignores those that it does not declare.
pub type Function = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> usize;

pub struct Next {
    pub name: &'static CStr,
    address: AtomicUsize,
}

pub static MALLOC: Next = Next::new(c"malloc");
pub static CALLOC: Next = Next::new(c"calloc");
pub static REALLOC: Next = Next::new(c"realloc");
pub static FREE: Next = Next::new(c"free");
pub static MEMALIGN: Next = Next::new(c"memalign");

impl Next {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    /// # Safety
    /// The arguments are right for the function.
    #[inline(always)]
    pub unsafe fn call(&self, a: usize, b: usize, c: usize) -> usize {
        // SAFETY: the caller answers for the arguments, and the type is that of `Function` without its last three.
        unsafe {
            std::mem::transmute::<Function, unsafe extern "C-unwind" fn(usize, usize, usize) -> usize>(self.get())(
                a, b, c,
            )
        }
    }

    #[inline(always)]
    pub fn get(&self) -> Function {
        let address = match self.address.load(Relaxed) {
            0 => self.find(),
            address => address,
        };
        // SAFETY: it is the address of a C function.
        unsafe { std::mem::transmute::<usize, Function>(address) }
    }

    /// Before 2.34, glibc's `dlsym` calls `calloc`, and makes do if that fails. The first call comes before any thread.
    #[cold]
    fn find(&self) -> usize {
        extern "C" fn fail() -> usize {
            0
        }
        static FINDING: AtomicBool = AtomicBool::new(false);
        let is_first = CALLOC.address.load(Relaxed) == 0;
        if is_first && FINDING.swap(true, Relaxed) {
            return fail as *const () as usize;
        }
        for next in [&CALLOC, &MALLOC, &FREE].into_iter().filter(|_| is_first).chain([self]) {
            // SAFETY: the name is a C string.
            next.address.store(unsafe { libc::dlsym(libc::RTLD_NEXT, next.name.as_ptr()) } as usize, Relaxed);
        }
        self.address.load(Relaxed)
    }
}

/// This library's own memory never passes through the guard.
struct Unguarded;

/// The next free byte of the memory that stands in for `malloc` once the process is dying, or 0.
static LAST_RESORT: AtomicUsize = AtomicUsize::new(0);
static LAST_RESORT_END: AtomicUsize = AtomicUsize::new(0);

/// From now on this library's own memory is never freed, and a signal handler may allocate it. False if there is no room.
pub fn leave_malloc() -> bool {
    const LENGTH: usize = 4 << 30;
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
    // SAFETY: the kernel chooses the place, so nothing is replaced.
    let start = unsafe { libc::mmap(null_mut(), LENGTH, access, flags, -1, 0) };
    if start != libc::MAP_FAILED {
        LAST_RESORT_END.store(start as usize + LENGTH, Relaxed);
        LAST_RESORT.store(start as usize, Release);
    }
    start != libc::MAP_FAILED
}

#[global_allocator]
static ALLOCATOR: Unguarded = Unguarded;

// SAFETY: `malloc` aligns to 16 bytes and `memalign` as asked, and `free` takes what either gave.
unsafe impl GlobalAlloc for Unguarded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, alignment) = (layout.size(), layout.align());
        if LAST_RESORT.load(Acquire) != 0 {
            let start = LAST_RESORT.fetch_add(size + alignment, Relaxed).next_multiple_of(alignment);
            return if start + size <= LAST_RESORT_END.load(Relaxed) { start as _ } else { null_mut() };
        }
        // SAFETY: a layout's alignment is a power of two.
        unsafe { (if alignment <= 16 { MALLOC.call(size, 0, 0) } else { MEMALIGN.call(alignment, size, 0) }) as _ }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        if LAST_RESORT.load(Acquire) == 0 {
            // SAFETY: `alloc` had the pointer from `malloc` or `memalign`.
            unsafe { FREE.call(pointer as usize, 0, 0) };
        }
    }
}
