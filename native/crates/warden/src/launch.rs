//! Starts a cell's main process, traced from before its first instruction.

use std::ffi::{CString, c_char};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsRawFd;
use std::{fs::File, mem, ptr};

use serde_json::Value;

use crate::ptrace;

pub struct Launched {
    pub pid: i32,
    /// False where the system forbids ptrace. The cell then runs without stacks.
    pub traced: bool,
    /// Whether address randomisation is off. Docker's default seccomp profile refuses that.
    pub fixed_addresses: bool,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

pub fn launch(request: &Value) -> io::Result<Launched> {
    let arguments = strings(&request["argv"])?;
    let environment = strings(&request["env"])?;
    let folder = CString::new(request["cwd"].as_str().unwrap_or("."))?;
    let (argv, envp) = (pointers(&arguments), pointers(&environment));
    let stdin = File::open("/dev/null")?;
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    let (mut gate, mut gate_opener) = io::pipe()?;
    let fixed_addresses = request["fixedAddresses"] == true && can_fix_addresses();

    // SAFETY: the warden has one thread, so its child may call anything.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(io::Error::other(format!("fork failed: {}", io::Error::last_os_error())));
    }
    if pid == 0 {
        drop(gate_opener);
        // SAFETY: just after the fork, in the child. All pointers are to live, NUL-terminated data.
        unsafe {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            libc::setsid();
            libc::dup2(stdin.as_raw_fd(), 0);
            libc::dup2(stdout_end.as_raw_fd(), 1);
            libc::dup2(stderr_end.as_raw_fd(), 2);
            let mut none: libc::sigset_t = mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            if fixed_addresses {
                libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
            }
            limit_core_dumps(request["coreDumps"] == true);
            if gate.read_exact(&mut [0]).is_ok() && libc::chdir(folder.as_ptr()) == 0 {
                libc::execve(argv[0], argv.as_ptr(), envp.as_ptr());
            }
            eprintln!("cannot run {:?} in {folder:?}: {}", arguments[0], io::Error::last_os_error());
            libc::_exit(127);
        }
    }
    let traced = request["trace"] == true && ptrace::seize(pid);
    // A child that has already died is reaped like any other.
    let _ = gate_opener.write_all(&[0]);
    Ok(Launched { pid, traced, fixed_addresses, stdout, stderr })
}

/// Tries it on the warden itself, and undoes it.
fn can_fix_addresses() -> bool {
    // SAFETY: plain integer arguments. The setting matters only at the next exec, and is restored before any.
    unsafe {
        let before = libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
        if before != -1 {
            libc::personality(before as libc::c_ulong);
        }
        before != -1
    }
}

fn limit_core_dumps(wanted: bool) {
    // A dump that is piped to a crash reporter ignores every limit but 1.
    let is_piped = std::fs::read("/proc/sys/kernel/core_pattern").is_ok_and(|pattern| pattern.starts_with(b"|"));
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for both calls.
    unsafe {
        libc::getrlimit(libc::RLIMIT_CORE, &mut limit);
        limit.rlim_cur = if wanted { limit.rlim_max } else { limit.rlim_max.min(is_piped.into()) };
        libc::setrlimit(libc::RLIMIT_CORE, &limit);
    }
}

fn strings(list: &Value) -> io::Result<Vec<CString>> {
    let items = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    Ok(items.map(CString::new).collect::<Result<_, _>>()?)
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect()
}
