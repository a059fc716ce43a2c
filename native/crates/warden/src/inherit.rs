//! Gives an attached command what it would have inherited had the shell started it, and not Node.
//!
//! The runner gives the warden each of the command's descriptors, the standard streams included, at its number plus 3.

use std::ffi::CString;
use std::{env, fs, io, os::unix::process::parent_id};

use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::protocol::Inherited;

/// Runs in the child, which must have no more use for the warden's own descriptors.
pub fn restore(inherited: &Inherited) -> io::Result<()> {
    for descriptor in (0..3).chain(inherited.descriptors.iter().copied()) {
        // SAFETY: plain integer arguments. The child execs or exits before it uses or closes any descriptor again.
        unsafe {
            if libc::dup2(descriptor + 3, descriptor) == -1 {
                return Err(io::Error::last_os_error());
            }
            libc::close(descriptor + 3);
            // Node makes its pipes non-blocking, which most programs cannot cope with.
            if descriptor < 3 {
                libc::fcntl(descriptor, libc::F_SETFL, libc::fcntl(descriptor, libc::F_GETFL) & !libc::O_NONBLOCK);
            }
        }
    }
    for &signal in &inherited.ignored_signals {
        // SAFETY: ignoring a signal runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    if let Some(soft) = inherited.open_files {
        let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.min(hard), hard);
    }
    Ok(())
}

/// Node reads its arguments and environment as UTF-8, and replaces other bytes. This takes them from the kernel's copy.
pub fn restore_bytes(arguments: &mut [CString], environment: &mut Vec<CString>) {
    restore_arguments(arguments, &runners("cmdline"));
    restore_variables(environment, &runners("environ"));
}

/// Whether this is Node's reading of the folder that we are in already.
pub fn is_current_folder(folder: &str) -> bool {
    env::current_dir().is_ok_and(|current| current.to_string_lossy() == folder)
}

fn runners(file: &str) -> Vec<CString> {
    let bytes = fs::read(format!("/proc/{}/{file}", parent_id())).unwrap_or_default();
    bytes.split_inclusive(|&byte| byte == 0).filter_map(|text| CString::from_vec_with_nul(text.into()).ok()).collect()
}

fn restore_arguments(arguments: &mut [CString], runners: &[CString]) {
    let Some(start) = runners.len().checked_sub(arguments.len()) else { return };
    let typed = &runners[start..];
    if typed.iter().zip(&*arguments).all(|(raw, read)| raw.to_string_lossy() == read.to_string_lossy()) {
        arguments.clone_from_slice(typed);
    }
}

fn restore_variables(environment: &mut Vec<CString>, runners: &[CString]) {
    for raw in runners.iter().filter(|raw| raw.to_str().is_err()) {
        let Some(equals) = raw.as_bytes().iter().position(|&byte| byte == b'=') else { continue };
        let (name, value) = raw.as_bytes().split_at(equals + 1);
        let (read_name, read_value) = (String::from_utf8_lossy(name), String::from_utf8_lossy(value));
        let is_named = |entry: &CString| entry.as_bytes().starts_with(read_name.as_bytes());
        if read_name.as_bytes() != name {
            environment.retain(|entry| !is_named(entry));
            environment.push(raw.clone());
        // The runner may have put something first, as it does in PATH.
        } else if let Some(entry) = environment.iter_mut().find(|entry| is_named(entry))
            && let Some(start) = entry.as_bytes().strip_suffix(read_value.as_bytes())
            && let Ok(restored) = CString::new([start, value].concat())
        {
            *entry = restored;
        }
    }
}
