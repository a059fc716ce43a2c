//! fork(2) for Node, and the few calls that a parent and its forked child need.

pub mod idle;

use std::ffi::{c_int, c_void};
use std::io;

use napi::{Env, Error, Result};
use napi_derive::napi;

unsafe extern "C" {
    fn uv_loop_fork(event_loop: *mut c_void) -> c_int;
}

/// Forks this process, and returns the child's pid, or 0 in the child.
/// Node must run with `--single-threaded`, and the child must end through `exit`.
#[napi]
pub fn fork(env: Env) -> Result<i32> {
    let event_loop = env.get_uv_event_loop()?;
    inherit_all_memory()?;
    // SAFETY: only the calling thread lives on in the child. `--single-threaded` keeps V8 from needing its
    // other threads, and glibc and libuv reset their own locks in fork handlers.
    let pid = checked("fork", unsafe { libc::fork() })?;
    // SAFETY: just after the fork, in the child. The loop is this thread's, and is not polling.
    if pid == 0 && unsafe { uv_loop_fork(event_loop.cast()) } != 0 {
        return Err(Error::from_reason("uv_loop_fork failed in the forked child"));
    }
    Ok(pid)
}

/// V8 marks its heap `MADV_DONTFORK`, so a plain fork's child segfaults as soon as it returns to JavaScript.
fn inherit_all_memory() -> Result<()> {
    for line in String::from_utf8_lossy(&std::fs::read("/proc/self/maps")?).lines() {
        let mut bounds = line.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16));
        if let (Some(Ok(start)), Some(Ok(end))) = (bounds.next(), bounds.next()) {
            // SAFETY: this advice changes no contents. The kernel refuses it for its own mappings, harmlessly.
            unsafe { libc::madvise(start as *mut c_void, end - start, libc::MADV_DOFORK) };
        }
    }
    Ok(())
}

/// Ends the process at once. Node's own shutdown joins threads that a forked child does not have.
#[napi]
pub fn exit(code: i32) {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

#[napi(object, use_nullable = true)]
pub struct Ending {
    pub pid: i32,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
}

/// Blocks until the child `pid`, or with -1 any child, has ended.
#[napi]
pub fn wait(pid: i32) -> Result<Ending> {
    let mut status = 0;
    let pid = loop {
        // SAFETY: `status` is valid for the write.
        let ended = unsafe { libc::waitpid(pid, &mut status, 0) };
        if ended >= 0 || io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            break checked("waitpid", ended)?;
        }
    };
    Ok(Ending {
        pid,
        exit_code: libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status)),
        signal: libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)),
    })
}

/// The descriptors of two connected sockets, both closed on exec.
#[napi]
pub fn socket_pair() -> Result<Vec<i32>> {
    let mut ends = [0; 2];
    // SAFETY: `ends` has room for the two descriptors.
    let result =
        unsafe { libc::socketpair(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0, ends.as_mut_ptr()) };
    checked("socketpair", result)?;
    Ok(ends.to_vec())
}

/// The signals that have their default action because this process set it. An exec clears the flags of every action,
/// and the C library adds `SA_RESTORER` to each one that it sets: glibc on x86-64, and musl everywhere.
#[napi]
pub fn signals_reset() -> Vec<i32> {
    const SA_RESTORER: c_int = 0x0400_0000;
    let was_reset = |&signal: &c_int| {
        // SAFETY: `sigaction` is plain data and valid for the write. With no new action, nothing changes.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_DFL
                && action.sa_flags & SA_RESTORER != 0
        }
    };
    (1..32).filter(was_reset).collect()
}

fn checked(call: &str, result: i32) -> Result<i32> {
    if result < 0 {
        Err(Error::from_reason(format!("{call} failed: {}", io::Error::last_os_error())))
    } else {
        Ok(result)
    }
}
