//! Facts about processes, from `/proc`.
//!
//! The `procfs` crate is not used. It reads a status file as UTF-8, which a thread's name need not be: the kernel cuts
//! names at 15 bytes, even within a character.

use std::{collections::HashMap, fs, io, os::unix::fs::FileExt};

/// Reads from a process's `mem` file.
pub fn read_word(memory: &fs::File, address: u64) -> io::Result<u64> {
    let mut bytes = [0; 8];
    memory.read_exact_at(&mut bytes, address)?;
    Ok(u64::from_ne_bytes(bytes))
}

/// Up to `most` words, as far as they are mapped.
pub fn read_words(memory: &fs::File, address: u64, most: u64) -> Vec<u64> {
    let mut bytes = vec![0; 8 * most as usize];
    let length = memory.read_at(&mut bytes, address).unwrap_or(0);
    bytes[..length].as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect()
}

/// The number of the system call that a stopped thread is in, or -1.
pub fn system_call(tid: i32) -> Option<libc::c_long> {
    fs::read_to_string(format!("/proc/{tid}/syscall")).ok()?.split(' ').next()?.parse().ok()
}

/// The process that a thread belongs to.
pub fn process_of(tid: i32) -> Option<i32> {
    let status = fs::read(format!("/proc/{tid}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok())
}

/// Whether the process neither handles nor ignores a signal.
pub fn is_killed_by(tid: i32, signal: i32) -> bool {
    let status = fs::read(format!("/proc/{tid}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let mask = |name| status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix(name)?.trim(), 16).ok());
    ["SigCgt:", "SigIgn:"].into_iter().all(|name| mask(name).is_some_and(|mask| mask >> (signal - 1) & 1 == 0))
}

pub fn thread_name(tid: i32) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{tid}/comm")).unwrap_or_default()).trim_end().to_owned()
}

pub fn threads(pid: i32) -> Vec<i32> {
    numbered_entries(&format!("/proc/{pid}/task"))
}

/// The children of every process.
pub fn family() -> HashMap<i32, Vec<i32>> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for pid in numbered_entries("/proc") {
        if let Some(parent) = parent_of(pid) {
            children.entry(parent).or_default().push(pid);
        }
    }
    children
}

pub fn parent_of(pid: i32) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name in brackets may itself hold spaces and brackets.
    String::from_utf8_lossy(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
}

fn numbered_entries(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_with_an_awkward_name_is_still_understood() {
        let check = || {
            let (pid, tid) = (std::process::id() as i32, nix::unistd::gettid().as_raw());
            fs::write("/proc/thread-self/comm", b"a) S 1 \xc3").unwrap();
            assert_eq!(thread_name(tid), "a) S 1 \u{fffd}");
            assert_eq!(process_of(tid), Some(pid));
            assert_eq!(parent_of(tid), Some(std::os::unix::process::parent_id() as i32));
            assert!(threads(pid).contains(&tid));
        };
        std::thread::spawn(check).join().unwrap();
    }
}
