//! A copy of the end of what native code has written to stderr, for the warden to read from a crashed process. The
//! output itself goes where it always would. Nothing here locks or allocates, since a signal handler may be printing.

use std::ffi::{CStr, c_char, c_int};
use std::slice;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use libc::FILE;

use super::Redirection;

/// Room for a panic's message and the two backtraces that may follow it.
const SIZE: usize = 1 << 16;

/// The warden's `printed.rs` depends on this layout.
#[repr(C)]
struct Ring {
    total: AtomicUsize,
    bytes: [AtomicU8; SIZE],
}

#[unsafe(export_name = "isomatrix_printed")]
static PRINTED: Ring = Ring { total: AtomicUsize::new(0), bytes: [const { AtomicU8::new(0) }; SIZE] };

/// What a `va_list` argument points to.
type Arguments = [usize; if cfg!(target_arch = "x86_64") { 3 } else { 4 }];

// A thread that is cancelled while it writes unwinds through these.
unsafe extern "C-unwind" {
    static stderr: *mut FILE;
    fn write(descriptor: c_int, bytes: *const u8, length: usize) -> isize;
    fn fwrite(bytes: *const u8, size: usize, count: usize, stream: *mut FILE) -> usize;
    fn fputs(text: *const c_char, stream: *mut FILE) -> c_int;
    fn fputc(byte: c_int, stream: *mut FILE) -> c_int;
    fn vfprintf(stream: *mut FILE, format: *const c_char, arguments: *mut Arguments) -> c_int;
    fn vsnprintf(text: *mut u8, size: usize, format: *const c_char, arguments: *mut Arguments) -> c_int;
}

fn pair(name: &'static CStr, real: *const (), ours: *const ()) -> Redirection {
    Redirection { name, real: real as usize, ours: ours as usize }
}

/// Rust prints with `write`. Node's own calls of it are JavaScript's output, and are left alone.
pub(super) fn descriptors() -> Vec<Redirection> {
    vec![pair(c"write", write as _, on_write as _)]
}

pub(super) fn streams() -> Vec<Redirection> {
    vec![
        pair(c"fwrite", fwrite as _, on_fwrite as _),
        pair(c"fputs", fputs as _, on_fputs as _),
        pair(c"fputc", fputc as _, on_fputc as _),
        pair(c"putc", fputc as _, on_fputc as _),
        pair(c"vfprintf", vfprintf as _, on_vfprintf as _),
    ]
}

fn keep(bytes: &[u8]) {
    let start = PRINTED.total.fetch_add(bytes.len(), Relaxed);
    for (index, &byte) in bytes.iter().enumerate().skip(bytes.len().saturating_sub(SIZE)) {
        PRINTED.bytes[(start + index) % SIZE].store(byte, Relaxed);
    }
}

unsafe extern "C-unwind" fn on_write(descriptor: c_int, bytes: *const u8, length: usize) -> isize {
    // SAFETY: these are the caller's arguments for `write`, and the kernel has just read the bytes that it counts.
    unsafe {
        let written = write(descriptor, bytes, length);
        if descriptor == 2 && written > 0 {
            keep(slice::from_raw_parts(bytes, written as usize));
        }
        written
    }
}

unsafe extern "C-unwind" fn on_fwrite(bytes: *const u8, size: usize, count: usize, stream: *mut FILE) -> usize {
    // SAFETY: these are the caller's arguments for `fwrite`, which has just read the items that it counts.
    unsafe {
        let written = fwrite(bytes, size, count, stream);
        if stream == stderr && written > 0 {
            keep(slice::from_raw_parts(bytes, size * written));
        }
        written
    }
}

unsafe extern "C-unwind" fn on_fputs(text: *const c_char, stream: *mut FILE) -> c_int {
    // SAFETY: these are the caller's arguments for `fputs`, which has just read the text.
    unsafe {
        let result = fputs(text, stream);
        if stream == stderr {
            keep(CStr::from_ptr(text).to_bytes());
        }
        result
    }
}

unsafe extern "C-unwind" fn on_fputc(byte: c_int, stream: *mut FILE) -> c_int {
    // SAFETY: these are the caller's arguments for `fputc`.
    unsafe {
        if stream == stderr {
            keep(&[byte as u8]);
        }
        fputc(byte, stream)
    }
}

unsafe extern "C-unwind" fn on_vfprintf(stream: *mut FILE, format: *const c_char, arguments: *mut Arguments) -> c_int {
    // SAFETY: these are the caller's arguments for `vfprintf`. On both processors, `va_copy` is a plain copy.
    unsafe {
        if stream == stderr {
            let (mut text, mut copy) = ([0; 1024], *arguments);
            let length = vsnprintf(text.as_mut_ptr(), text.len(), format, &mut copy);
            keep(&text[..(length.max(0) as usize).min(text.len() - 1)]);
        }
        vfprintf(stream, format, arguments)
    }
}
