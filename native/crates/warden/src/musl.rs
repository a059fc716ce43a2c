//! musl is built with neither unwind tables nor frame pointers. So the function that called into it is found by
//! searching the stack for its return address. A stack also holds the return addresses of calls that are long over, and
//! those are told apart by what unwinding from them gives.

use framehop::FrameAddress;

use crate::processor::{Call, Frame, call_before, code_address};
use crate::{procfs::read_word, stack::AddressSpace};

/// How far up the stack to search. The largest frames of musl, those of `printf`, fit within this.
const SEARCHED_WORDS: u64 = 1200;
/// The frames through which a function of musl aborts or waits are smaller than this, in bytes.
const SMALL_FRAMES: u64 = 1024;
/// How many of a candidate's own callers must be plausible.
const CHECKED_CALLERS: usize = 5;
/// A caller's frame pointer is no further than this above its stack pointer.
const LARGEST_FRAME: u64 = 1 << 17;

pub struct Caller {
    pub address: u64,
    pub frame: Frame,
    /// The function of musl that it called, if the instruction shows it.
    pub entry: Option<u64>,
}

/// Alpine's name for it, or Debian's.
pub fn is_its_path(path: &str) -> bool {
    path.contains("/ld-musl-") || path.ends_with("musl/libc.so")
}

/// The nearest function outside musl, given a frame inside it.
pub fn find_caller(space: &mut AddressSpace, inside: &Frame) -> Option<Caller> {
    // The caller's frame pointer is still in its register, or musl has saved it on the stack.
    let mut frame_pointers = vec![inside.frame_pointer()];
    // A call that does not name a function of musl may have reached one by a jump. It counts if no better one is near.
    let mut doubtful: Option<(u64, Caller)> = None;
    for slot in (0..SEARCHED_WORDS).map(|index| inside.stack_pointer() + index * 8) {
        if doubtful.as_ref().is_some_and(|(found_at, _)| slot > found_at + SMALL_FRAMES) {
            break;
        }
        let Ok(word) = read_word(&space.memory, slot) else { break };
        if (slot..slot + LARGEST_FRAME).contains(&word) {
            frame_pointers.push(word);
        }
        let address = code_address(word);
        let Some(call) = call_at(space, address).filter(|_| !space.is_musl(address)) else { continue };
        // A function saves registers first, so the words nearest to the return address are the likeliest.
        let likeliest = frame_pointers[1..].iter().rev().take(6);
        let mut frames = frame_pointers[..1].iter().chain(likeliest).map(|&pointer| Frame::above(slot, pointer));
        if let Some(frame) = frames.find(|&frame| has_live_callers(space, address, frame)) {
            let caller = Caller { address, frame, entry: entry_of(space, call) };
            if caller.entry.is_some() {
                return Some(caller);
            }
            doubtful.get_or_insert((slot, caller));
        }
    }
    doubtful.map(|(_, caller)| caller)
}

fn has_live_callers(space: &mut AddressSpace, mut address: u64, mut frame: Frame) -> bool {
    for _ in 0..CHECKED_CALLERS {
        let Some(caller) = FrameAddress::from_return_address(address).and_then(|at| space.step(at, &mut frame)) else {
            return false;
        };
        // If this caller is itself in a call to musl, the candidate is left over from an earlier call of its.
        if call_at(space, caller).is_none_or(|call| entry_of(space, call).is_some()) {
            return false;
        }
        if space.is_musl(caller) {
            break;
        }
        address = caller;
    }
    true
}

fn call_at(space: &AddressSpace, return_address: u64) -> Option<Call> {
    space.is_code(return_address).then(|| call_before(return_address, &space.memory))?
}

fn entry_of(space: &AddressSpace, call: Call) -> Option<u64> {
    match call {
        Call::To(function) => space.is_musl(function).then_some(function),
        Call::Indirect => None,
    }
}
