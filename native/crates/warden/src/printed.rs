//! What a crashed process printed last, read from its memory: an attached command's stderr never passes through us.

use std::{fs::File, os::unix::fs::FileExt};

use crate::processor::{self, Registers};
use crate::procfs::{read_word, read_words};
use crate::{protocol::Place, stack::AddressSpace};

/// The size of the ring in the watcher's `recorder/printed.rs`. Before it stands the count of all bytes ever written.
const RING_BYTES: u64 = 1 << 16;
const MAX_TEXT: usize = 2048;

/// All that can be found. A message may be there twice.
pub fn by_crashed(space: &AddressSpace, registers: &Registers, frames: &[Place]) -> Option<String> {
    let parts = [recorded(space), by_glibc(space), by_node(&space.memory, frames), by_v8(space, registers, frames)];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

fn recorded(space: &AddressSpace) -> Option<String> {
    let ring = space.export("isomatrix_printed")?;
    let total = read_word(&space.memory, ring).ok()?;
    let mut bytes = vec![0; total.min(RING_BYTES) as usize];
    space.memory.read_exact_at(&mut bytes, ring + 8).ok()?;
    bytes.rotate_left(if total > RING_BYTES { (total % RING_BYTES) as usize } else { 0 });
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// glibc keeps the message of a failed `assert` for debuggers, after a 32-bit size.
fn by_glibc(space: &AddressSpace) -> Option<String> {
    let message = read_word(&space.memory, space.export("__abort_msg")?).ok().filter(|&address| address != 0)?;
    text_at(&space.memory, message + 4)
}

/// `node::Assert` is given a constant that holds the place, the condition and the function.
fn by_node(memory: &File, frames: &[Place]) -> Option<String> {
    let caller = frames.get(frames.iter().position(|frame| is_in(frame, "node::Assert"))? + 1)?;
    let returns_to = u64::from_str_radix(caller.address.strip_prefix("0x")?, 16).ok()?;
    processor::constant_arguments(returns_to, memory).into_iter().find_map(|info| {
        let [place, condition, function] = [0, 8, 16].map(|at| text_at(memory, read_word(memory, info + at).ok()?));
        let place =
            place.filter(|place| place.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok()))?;
        Some(format!("  #  {} at {place}\n  #  Assertion failed: {}", function?, condition?))
    })
}

/// `V8_Fatal` keeps its message on the stack for crash reporters, after a marker.
fn by_v8(space: &AddressSpace, registers: &Registers, frames: &[Place]) -> Option<String> {
    const MARKER: u64 = 0xdeca_de10;
    frames.iter().find(|frame| is_in(frame, "V8_Fatal"))?;
    let start = registers.stack_pointer();
    let index = read_words(&space.memory, start, 1024).iter().position(|&word| word == MARKER)? as u64;
    Some(format!("# Fatal error in , line 0\n# {}", text_at(&space.memory, start + 8 * index + 8)?))
}

fn is_in(frame: &Place, function: &str) -> bool {
    frame.function.as_ref().is_some_and(|(name, _)| name == function)
}

fn text_at(memory: &File, address: u64) -> Option<String> {
    let mut bytes = [0; MAX_TEXT];
    let length = memory.read_at(&mut bytes, address).ok()?;
    Some(String::from_utf8_lossy(bytes[..length].split(|&byte| byte == 0).next()?).into_owned())
}
