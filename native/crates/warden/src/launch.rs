//! Starts a cell's main process, traced from before its first instruction.

use std::convert::Infallible;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};

use nix::errno::Errno;
use nix::sys::personality::{self, Persona};
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::unistd::{self, ForkResult};

use crate::protocol::{Inherited, Start};
use crate::{inherit, ptrace};

pub struct Launched {
    pub pid: i32,
    /// False where the system forbids ptrace. The cell then runs without stacks.
    pub traced: bool,
    /// Whether address randomisation is off. Docker's default seccomp profile refuses that.
    pub fixed_addresses: bool,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

pub fn launch(request: &Start) -> io::Result<Launched> {
    let mut arguments = c_strings(&request.argv)?;
    let mut environment = c_strings(&request.env)?;
    let program = request.program.as_ref().or(request.argv.first());
    let mut program = CString::new(program.ok_or_else(|| io::Error::other("no program was given"))?.as_str())?;
    let is_attached = request.attached == Some(true);
    if is_attached {
        inherit::restore_bytes(&mut arguments, &mut environment);
        // A script sees the path by which it was started.
        if let Some(typed) = arguments.first().filter(|typed| typed.as_bytes().contains(&b'/')) {
            program = typed.clone();
        }
    }
    let folder = CString::new(request.cwd.as_str())?;
    let stdin = File::open("/dev/null")?;
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    // The child waits at this gate until it is traced.
    let (mut gate, mut gate_opener) = io::pipe()?;
    let fixed_addresses = request.fixed_addresses && can_fix_addresses();

    // SAFETY: the warden has one thread, so its child may call anything.
    let forked = unsafe { unistd::fork() };
    let forked = forked.map_err(|errno| io::Error::other(format!("fork failed: {}", io::Error::from(errno))))?;
    let ForkResult::Parent { child } = forked else {
        drop(gate_opener);
        let mut become_cell = || -> io::Result<Infallible> {
            set_up_process(fixed_addresses);
            if request.core_dumps || !is_attached {
                let _ = limit_core_dumps(request.core_dumps);
            }
            if !is_attached {
                let _ = unistd::setsid();
                unistd::dup2_stdin(&stdin)?;
                unistd::dup2_stdout(&stdout_end)?;
                unistd::dup2_stderr(&stderr_end)?;
            }
            gate.read_exact(&mut [0])?;
            request.overlay.as_ref().map_or(Ok(()), crate::view::enter)?;
            if is_attached {
                inherit::restore(request.inherited.as_ref().unwrap_or(&Inherited::default()))?;
            }
            // The folder that a process is already in lies under the overlay, and not in it.
            if !(is_attached && request.overlay.is_none() && inherit::is_current_folder(&request.cwd)) {
                unistd::chdir(folder.as_c_str())?;
            }
            let Err(errno) = unistd::execvpe(&program, &arguments, &environment);
            if errno != Errno::ENOEXEC {
                return Err(errno.into());
            }
            // A script that has no `#!` line is for the shell. glibc sees to that itself, and musl does not.
            let script = [&[c"/bin/sh".to_owned(), program.clone()], arguments.get(1..).unwrap_or_default()].concat();
            Ok(unistd::execve(c"/bin/sh", &script, &environment)?)
        };
        let Err(error) = become_cell();
        eprintln!("cannot run {program:?} in {folder:?}: {error}");
        // SAFETY: it takes no pointer, and ends the child without running the warden's exit handlers.
        unsafe { libc::_exit(127) }
    };
    let pid = child.as_raw();
    if is_attached {
        // Ctrl-C and Ctrl-Z are for the command and the runner. A warden that got them would end or stall the command.
        let _ = unistd::setsid();
        // Some programs tell their parent with these that they are ready.
        let _ = (Signal::SIGUSR1 | Signal::SIGUSR2).thread_block();
        ptrace::spare_tracees_at_exit();
    }
    let traced = request.trace && ptrace::seize(pid);
    // A child that has already died is reaped like any other.
    let _ = gate_opener.write_all(&[0]);
    Ok(Launched { pid, traced, fixed_addresses, stdout, stderr })
}

/// Runs in the child. If a sandbox refuses one of these settings, the cell runs without it.
fn set_up_process(fixed_addresses: bool) {
    let _ = prctl::set_pdeathsig(Signal::SIGKILL);
    // The warden blocks SIGCHLD and Rust ignores SIGPIPE. Both would outlast the exec.
    let _ = SigSet::empty().thread_set_mask();
    // SAFETY: the default action runs none of our code.
    let _ = unsafe { signal::signal(Signal::SIGPIPE, SigHandler::SigDfl) };
    if fixed_addresses {
        let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
    }
}

/// Tries it on the warden itself, and undoes it. `nix` would forget the bits that it has no name for.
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

fn limit_core_dumps(wanted: bool) -> nix::Result<()> {
    // A dump that is piped to a crash reporter ignores every limit but 1.
    let is_piped = fs::read("/proc/sys/kernel/core_pattern").is_ok_and(|pattern| pattern.starts_with(b"|"));
    let (_, most) = getrlimit(Resource::RLIMIT_CORE)?;
    setrlimit(Resource::RLIMIT_CORE, if wanted { most } else { most.min(is_piped.into()) }, most)
}

fn c_strings(texts: &[String]) -> io::Result<Vec<CString>> {
    texts.iter().map(|text| Ok(CString::new(text.as_str())?)).collect()
}
