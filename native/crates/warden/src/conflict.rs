//! Finds the programs that cannot work while they are traced, and lets them go.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};

use object::{Object, ObjectSymbol};

use crate::{binary::Binary, processor::Registers, procfs::read_word, protocol::Conflict, ptrace};

/// What the symbols of each program have shown, by device, inode and time of change. Node's take a while to read.
#[derive(Default)]
pub struct Conflicts(HashMap<(u64, u64, i64, i64), Option<Conflict>>);

impl Conflicts {
    /// For a process that is stopped just after its exec. If this gives a reason, it is no longer traced.
    pub fn release(&mut self, pid: i32) -> Option<Conflict> {
        let program = format!("/proc/{pid}/exe");
        let file = fs::metadata(&program).ok()?;
        let conflict = if lacks_rights(pid, &file) && prepare_second_exec(pid).is_some() {
            Conflict::Setuid
        } else {
            let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
            let in_symbols = *self.0.entry(key).or_insert_with(|| conflict_in_symbols(&program));
            conflict_with(in_symbols, &fs::read(format!("/proc/{pid}/environ")).unwrap_or_default())?
        };
        ptrace::detach(pid).then_some(conflict)
    }
}

fn conflict_in_symbols(program: &str) -> Option<Conflict> {
    let binary = Binary::open(program).ok()?;
    let (mut traces, mut loads_addons) = (false, false);
    for symbol in binary.elf()?.dynamic_symbols() {
        match symbol.name_bytes().unwrap_or_default() {
            b"__asan_init" | b"__lsan_init" => return Some(Conflict::LeakChecker),
            b"ptrace" => traces |= symbol.is_undefined(),
            b"napi_module_register" => loads_addons = true,
            _ => {}
        }
    }
    // A runtime such as Electron has ptrace only for its crash reporter, and its crashes are what we are here for.
    (traces && !loads_addons).then_some(Conflict::Tracer)
}

/// LeakSanitizer traces its own threads as the program exits. It can be preloaded, and turned off.
fn conflict_with(in_symbols: Option<Conflict>, environment: &[u8]) -> Option<Conflict> {
    let environment = String::from_utf8_lossy(environment);
    let value = |name| environment.split('\0').find_map(|entry| entry.strip_prefix(name)).unwrap_or_default();
    let is_preloaded =
        ["libasan.", "liblsan.", "libclang_rt.asan"].iter().any(|one| value("LD_PRELOAD=").contains(one));
    let options = [value("ASAN_OPTIONS="), value("LSAN_OPTIONS=")].join(":");
    let setting = options.rsplit([':', ',', ' ']).find_map(|option| option.strip_prefix("detect_leaks="));
    let is_off = matches!(setting, Some("0" | "false" | "no"));
    let conflict = in_symbols.or(is_preloaded.then_some(Conflict::LeakChecker));
    conflict.filter(|&conflict| conflict != Conflict::LeakChecker || !is_off)
}

/// Whether the kernel has withheld the user or group that the file grants, as it does from a traced process.
fn lacks_rights(pid: i32, file: &fs::Metadata) -> bool {
    let lacks = |bits: u32, line: &str, owner: u32| {
        file.mode() & bits == bits && {
            let status = fs::read(format!("/proc/{pid}/status")).unwrap_or_default();
            let status = String::from_utf8_lossy(&status);
            let effective = status.lines().find_map(|text| text.strip_prefix(line)?.split_whitespace().nth(1));
            effective.is_some_and(|id| id.parse() != Ok(owner))
        }
    };
    lacks(libc::S_ISUID, "Uid:", file.uid()) || lacks(libc::S_ISGID | libc::S_IXGRP, "Gid:", file.gid())
}

/// Rights are granted only at an exec. So this replaces the program's first instructions, in its own copy of them, with
/// the exec that it has just made. The kernel judges that one as it would any other.
fn prepare_second_exec(pid: i32) -> Option<()> {
    let registers = Registers::read(pid)?;
    let memory = File::options().read(true).write(true).open(format!("/proc/{pid}/mem")).ok()?;
    let top = registers.stack_pointer();
    // Read as a word of this size, a 32-bit program's `argc` is too large.
    let count = u32::try_from(read_word(&memory, top).ok()?).ok()?;
    let vector = fs::read(format!("/proc/{pid}/auxv")).ok()?;
    let path = vector.chunks_exact(16).find_map(|pair| pair.strip_prefix(&libc::AT_EXECFN.to_ne_bytes()))?;
    let (arguments, environment) = (top + 8, top + 8 * (u64::from(count) + 2));
    let code = [EXEC_CODE, path, &arguments.to_ne_bytes(), &environment.to_ne_bytes()].concat();
    memory.write_all_at(&code, registers.program_counter()).ok()
}

/// Calls execve(2) with the three words that follow it, and exits with 126 if that fails.
#[cfg(target_arch = "x86_64")]
const EXEC_CODE: &[u8] = &[
    0x48, 0x8b, 0x3d, 33, 0, 0, 0, // mov rdi, [first word]
    0x48, 0x8b, 0x35, 34, 0, 0, 0, // mov rsi, [second word]
    0x48, 0x8b, 0x15, 35, 0, 0, 0, // mov rdx, [third word]
    0xb8, 59, 0, 0, 0, 0x0f, 0x05, // mov eax, execve; syscall
    0xbf, 126, 0, 0, 0, // mov edi, 126
    0xb8, 231, 0, 0, 0, 0x0f, 0x05, // mov eax, exit_group; syscall
];

#[cfg(target_arch = "aarch64")]
const EXEC_CODE: &[u8] = &[
    0x00, 0x01, 0x00, 0x58, // ldr x0, first word
    0x21, 0x01, 0x00, 0x58, // ldr x1, second word
    0x42, 0x01, 0x00, 0x58, // ldr x2, third word
    0xa8, 0x1b, 0x80, 0xd2, // mov x8, execve
    0x01, 0x00, 0x00, 0xd4, // svc 0
    0xc0, 0x0f, 0x80, 0xd2, // mov x0, 126
    0xc8, 0x0b, 0x80, 0xd2, // mov x8, exit_group
    0x01, 0x00, 0x00, 0xd4, // svc 0
];
