//! Puts the runner's part of an environment variable back, when a process of the cell starts a program without it.
//! A script such as `NODE_OPTIONS=--experimental-vm-modules jest` would otherwise leave out the runner's preload.

use std::{fs::File, os::unix::fs::FileExt};

use crate::{processor::Registers, protocol::KeptPrefix};

const WORD: usize = 8;

/// For a thread that is stopped just after its exec, before the program's first instruction.
pub fn restore(tid: i32, kept: &KeptPrefix) -> Option<()> {
    let registers = Registers::read(tid)?;
    let memory = File::options().read(true).write(true).open(format!("/proc/{tid}/mem")).ok()?;
    let top = registers.stack_pointer();
    let mut stack = Vec::new();
    let mut chunk = [0; 1 << 14];
    while let Ok(length @ 1..) = memory.read_at(&mut chunk, top + stack.len() as u64) {
        stack.extend(&chunk[..length]);
        if length < chunk.len() {
            break;
        }
    }
    let (new_top, bytes) = with_prefix(&stack, top, kept)?;
    memory.write_all_at(&bytes, new_top).ok()?;
    registers.with_stack_pointer(new_top).write(tid);
    Some(())
}

/// A new program's stack starts with `argc`, then `argv`, `envp` and the auxiliary vector, and their strings follow.
/// This moves the vectors down, to make room for one more string. It gives the new top and what to write there.
fn with_prefix(stack: &[u8], top: u64, kept: &KeptPrefix) -> Option<(u64, Vec<u8>)> {
    let word = |index: usize| Some(u64::from_ne_bytes(stack.get(index.checked_mul(WORD)?..)?.first_chunk().copied()?));
    let value_of = |index: usize, name: &str| {
        let text = stack.get(word(index)?.checked_sub(top)? as usize..)?.split(|&byte| byte == 0).next()?;
        text.strip_prefix(name.as_bytes())?.strip_prefix(b"=")
    };
    // Read as words of this size, a 32-bit program's `argc` is too large, and nothing is changed.
    let first = (word(0)? as usize).checked_add(2)?;
    let end = (first..).find(|&index| word(index).is_none_or(|pointer| pointer == 0))?;
    word(end)?;
    (first..end).find_map(|index| value_of(index, &kept.only_with))?;
    let (index, value) = (first..end).find_map(|index| Some((index, value_of(index, &kept.variable)?)))?;
    if value.windows(kept.prefix.len()).any(|part| part == kept.prefix.as_bytes()) {
        return None;
    }
    let last_pair = (end + 1..).step_by(2).find(|&index| word(index).is_none_or(|key| key == libc::AT_NULL))?;
    let mut bytes = stack.get(..(last_pair + 2) * WORD)?.to_vec();
    let text = [kept.variable.as_bytes(), b"=", kept.prefix.as_bytes(), b" ", value, b"\0"].concat();
    let new_top = top - text.len().next_multiple_of(16) as u64;
    let address = new_top + bytes.len() as u64;
    bytes[index * WORD..][..WORD].copy_from_slice(&address.to_ne_bytes());
    bytes.extend(text);
    Some((new_top, bytes))
}
