//! x86-64, with the System V calling convention.

use std::{fs::File, os::unix::fs::FileExt};

use framehop::x86_64::UnwindRegsX86_64;
pub use framehop::x86_64::{CacheX86_64 as UnwindCache, UnwinderX86_64 as Unwinder};

use iced_x86::{Decoder, DecoderOptions, Mnemonic};

use super::Call;
use crate::{procfs::read_word, protocol::Instruction, ptrace};

/// A function may use this much below its stack pointer.
const RED_ZONE: u64 = 128;
/// The code to which a signal handler returns: `mov $15, %rax; syscall`.
pub const RETURN_FROM_HANDLER: [u8; 9] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];

/// The general registers of a stopped thread.
#[derive(Clone, Copy)]
pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn read(tid: i32) -> Option<Self> {
        // SAFETY: this request writes a `user_regs_struct`, which is plain data.
        unsafe { ptrace::fetch(libc::PTRACE_GETREGS, tid) }.map(Self)
    }

    pub fn write(&self, tid: i32) {
        // SAFETY: this request reads a `user_regs_struct`.
        unsafe { ptrace::store(libc::PTRACE_SETREGS, tid, &self.0) };
    }

    pub fn program_counter(&self) -> u64 {
        self.0.rip
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0.rsp
    }

    pub fn with_stack_pointer(&self, rsp: u64) -> Self {
        Self(libc::user_regs_struct { rsp, ..self.0 })
    }

    pub fn return_value(&self) -> u64 {
        self.0.rax
    }

    pub fn is_in_system_call(&self, _memory: &File) -> bool {
        self.0.orig_rax as i64 >= 0
    }

    pub fn for_unwinding(&self) -> Frame {
        Frame { registers: UnwindRegsX86_64::new(self.0.rip, self.0.rsp, self.0.rbp) }
    }

    /// The address of `length` bytes of the stack that the thread is not using.
    pub fn free_stack(&self, length: usize) -> u64 {
        (self.0.rsp - RED_ZONE - length as u64) & !15
    }

    /// Prepares a call that returns to `return_to`, with `data` copied to `free_stack(data.len())`. Gives the
    /// registers with which the function starts.
    pub fn calling(&self, function: u64, values: [u64; 3], data: &[u8], return_to: u64, memory: &File) -> Option<Self> {
        let [rdi, rsi, rdx] = values;
        let rsp = self.free_stack(data.len()) - 8;
        memory.write_all_at(&[&return_to.to_ne_bytes(), data].concat(), rsp).ok()?;
        // With `orig_rax` at -1 the kernel does not restart the system call that the thread was in.
        Some(Self(libc::user_regs_struct { rip: function, rsp, rdi, rsi, rdx, rax: 0, orig_rax: u64::MAX, ..self.0 }))
    }

    /// For a thread that has only just called a function: the registers as they would be if it returned at once.
    pub fn returning(&self, memory: &File) -> Option<Self> {
        let rip = read_word(memory, self.0.rsp).ok()?;
        Some(Self(libc::user_regs_struct { rip, rsp: self.0.rsp + 8, ..self.0 }))
    }
}

/// The floating-point registers of a stopped thread.
pub struct FloatRegisters(libc::user_fpregs_struct);

impl FloatRegisters {
    pub fn read(tid: i32) -> Option<Self> {
        // SAFETY: this request writes a `user_fpregs_struct`, which is plain data.
        unsafe { ptrace::fetch(libc::PTRACE_GETFPREGS, tid) }.map(Self)
    }

    pub fn write(&self, tid: i32) {
        // SAFETY: this request reads a `user_fpregs_struct`.
        unsafe { ptrace::store(libc::PTRACE_SETFPREGS, tid, &self.0) };
    }
}

/// The registers that unwinding follows from a function to its caller.
#[derive(Clone, Copy)]
pub struct Frame {
    pub registers: UnwindRegsX86_64,
}

impl Frame {
    pub fn stack_pointer(&self) -> u64 {
        self.registers.sp()
    }

    pub fn frame_pointer(&self) -> u64 {
        self.registers.bp()
    }

    /// The frame of a caller whose return address was found at `slot`.
    pub fn above(slot: u64, frame_pointer: u64) -> Self {
        Self { registers: UnwindRegsX86_64::new(0, slot + 8, frame_pointer) }
    }

    /// Whether the next step may use the unwind tables. A step by frame pointer loses nothing that they need.
    pub fn may_use_tables(&mut self, _is_covered: bool) -> bool {
        true
    }
}

pub fn code_address(word: u64) -> u64 {
    word
}

/// The call that `address` follows, or None if it follows none.
pub fn call_before(address: u64, memory: &File) -> Option<Call> {
    let bytes = read_word(memory, address.checked_sub(8)?).ok()?.to_le_bytes();
    let relative = || address.wrapping_add_signed(i32::from_le_bytes([bytes[4], bytes[5], bytes[6], bytes[7]]).into());
    match bytes {
        [_, _, _, 0xe8, ..] => Some(Call::To(through_stub(relative(), memory).unwrap_or_else(relative))),
        [_, _, 0xff, 0x15, ..] => read_word(memory, relative()).ok().map(Call::To),
        // Any other call is 0xff, then a byte whose middle bits are 2, then an operand of up to five bytes.
        _ => [2, 3, 4, 6, 7]
            .iter()
            .any(|length| bytes[8 - length] == 0xff && bytes[9 - length] >> 3 & 7 == 2)
            .then_some(Call::Indirect),
    }
}

/// The constants that may have been the first argument of the call that `address` follows, the likeliest first.
pub fn constant_arguments(address: u64, memory: &File) -> Vec<u64> {
    let mut bytes = [0; 24];
    let start = address.saturating_sub(bytes.len() as u64);
    let _ = memory.read_exact_at(&mut bytes, start);
    let constant_at = |index: usize| match bytes[index..] {
        // `lea rdi, [rip + offset]` and `mov edi, value`
        [0x48, 0x8d, 0x3d, a, b, c, d, ..] => {
            Some((start + index as u64 + 7).wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()))
        }
        [0xbf, a, b, c, d, ..] => Some(u32::from_le_bytes([a, b, c, d]).into()),
        _ => None,
    };
    (0..bytes.len()).rev().filter_map(constant_at).collect()
}

/// None if the bytes there are an instruction of no processor.
pub fn instruction_at(address: u64, memory: &File) -> Option<Instruction> {
    let mut bytes = [0; 15];
    let length = memory.read_at(&mut bytes, address).ok()?;
    let found =
        Some(Decoder::new(64, &bytes[..length], DecoderOptions::NONE).decode()).filter(|one| !one.is_invalid())?;
    Some(Instruction {
        name: format!("{:?}", found.mnemonic()).to_lowercase(),
        features: found.cpuid_features().iter().map(|feature| format!("{feature:?}")).collect(),
        is_trap: matches!(found.mnemonic(), Mnemonic::Ud0 | Mnemonic::Ud1 | Mnemonic::Ud2),
    })
}

/// Where the linker's stub for an imported function leads. It is a jump through a word, perhaps after `endbr64`.
fn through_stub(stub: u64, memory: &File) -> Option<u64> {
    let mut bytes = [0; 12];
    memory.read_exact_at(&mut bytes, stub).ok()?;
    let jump = bytes.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa]).unwrap_or(&bytes);
    let operand = jump.strip_prefix(&[0xf2]).unwrap_or(jump).strip_prefix(&[0xff, 0x25])?;
    let end = stub + (bytes.len() - operand.len() + 4) as u64;
    read_word(memory, end.wrapping_add_signed(i32::from_le_bytes(*operand.first_chunk()?).into())).ok()
}
