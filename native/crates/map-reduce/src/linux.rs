//! Memory that processes share. It has no name in any file system, so the kernel frees it with its last user.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};

use napi::bindgen_prelude::ArrayBuffer;
use napi::{Env, Error, Result};
use napi_derive::napi;

/// The descriptor of a new segment of zeros, closed on exec. Its size is sealed, so no mapping can lose its pages.
#[napi]
pub fn create_segment(bytes: i64) -> Result<i32> {
    let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
    // SAFETY: the name is a C string.
    let descriptor = checked("memfd_create", unsafe { libc::memfd_create(c"isomatrix-map-reduce".as_ptr(), flags) })?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    let segment = unsafe { File::from_raw_fd(descriptor) };
    segment.set_len(bytes as u64)?;
    let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_SEAL;
    // SAFETY: this command takes an integer and touches no memory.
    checked("fcntl", unsafe { libc::fcntl(segment.as_raw_fd(), libc::F_ADD_SEALS, seals) })?;
    Ok(segment.into_raw_fd())
}

/// Maps part of a segment. The mapping outlives the descriptor, and goes when the buffer is collected.
#[napi]
pub fn map_segment(env: &Env, descriptor: i32, offset: i64, bytes: i64) -> Result<ArrayBuffer<'_>> {
    let length = bytes as usize;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the kernel chooses the address, so no existing memory is replaced.
    let address = unsafe { libc::mmap(std::ptr::null_mut(), length, access, libc::MAP_SHARED, descriptor, offset) };
    if address == libc::MAP_FAILED {
        return Err(failure("mmap"));
    }
    // SAFETY: the mapping has `length` bytes, and only the finalizer unmaps it, once JavaScript cannot reach it.
    unsafe {
        ArrayBuffer::from_external(env, address.cast(), length, (), move |_, ()| {
            libc::munmap(address, length);
        })
    }
}

/// Has the kernel kill this process when the thread that started it ends, whatever this process is doing then.
#[napi]
pub fn die_with_parent() -> Result<()> {
    // SAFETY: this option takes a signal number and touches no memory.
    checked("prctl", unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) }).map(drop)
}

fn checked(call: &str, result: i32) -> Result<i32> {
    if result < 0 { Err(failure(call)) } else { Ok(result) }
}

fn failure(call: &str) -> Error {
    Error::from_reason(format!("{call} failed: {}", io::Error::last_os_error()))
}
