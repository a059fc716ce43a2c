//! arm64, with its standard calling convention.

use std::{fs::File, os::unix::fs::FileExt};

pub use framehop::aarch64::{CacheAarch64 as UnwindCache, UnwinderAarch64 as Unwinder};
use framehop::aarch64::{PtrAuthMask, UnwindRegsAarch64};

use super::Call;
use crate::{procfs::read_word, protocol::Instruction, ptrace};

const FRAME: usize = 29;
const LINK: usize = 30;
/// Pointer authentication signs a saved return address in the bits above these.
const ADDRESS_BITS: u64 = (1 << 48) - 1;
/// The bits of the status register that say what kind of branch has just been taken.
const BRANCH_TYPE: u64 = 3 << 10;
const SUPERVISOR_CALL: u32 = 0xd400_0001;
/// The code to which a signal handler returns: `mov x8, #139; svc #0`.
pub const RETURN_FROM_HANDLER: [u8; 8] = [0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4];

/// The general registers of a stopped thread.
#[derive(Clone, Copy)]
pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn read(tid: i32) -> Option<Self> {
        // SAFETY: the type is plain data.
        unsafe { ptrace::fetch_set(libc::NT_PRSTATUS, tid) }.map(Self)
    }

    pub fn write(&self, tid: i32) {
        ptrace::store_set(libc::NT_PRSTATUS, tid, &self.0);
    }

    pub fn program_counter(&self) -> u64 {
        self.0.pc
    }

    pub fn stack_pointer(&self) -> u64 {
        self.0.sp
    }

    pub fn with_stack_pointer(&self, sp: u64) -> Self {
        Self(libc::user_regs_struct { sp, ..self.0 })
    }

    pub fn return_value(&self) -> u64 {
        self.0.regs[0]
    }

    /// Before a thread stops, the kernel forgets its system call. It leaves the thread on the instruction if the call
    /// is to be made again, and otherwise just after it.
    pub fn is_in_system_call(&self, memory: &File) -> bool {
        [self.0.pc, self.0.pc.wrapping_sub(4)].iter().any(|&at| instruction(memory, at) == Some(SUPERVISOR_CALL))
    }

    pub fn for_unwinding(&self) -> Frame {
        Frame { registers: unwind_registers(self.0.regs[LINK], self.0.sp, self.0.regs[FRAME]), has_exact_stack: true }
    }

    /// The address of `length` bytes of the stack that the thread is not using.
    pub fn free_stack(&self, length: usize) -> u64 {
        (self.0.sp - length as u64) & !15
    }

    /// Prepares a call that returns to `return_to`, with `data` copied to `free_stack(data.len())`. Gives the
    /// registers with which the function starts.
    pub fn calling(&self, function: u64, values: [u64; 3], data: &[u8], return_to: u64, memory: &File) -> Option<Self> {
        let sp = self.free_stack(data.len());
        memory.write_all_at(data, sp).ok()?;
        let mut registers = libc::user_regs_struct { sp, ..self.at(function).0 };
        registers.regs[..3].copy_from_slice(&values);
        registers.regs[LINK] = return_to;
        Some(Self(registers))
    }

    /// For a thread that has only just called a function: the registers as they would be if it returned at once.
    pub fn returning(&self, _memory: &File) -> Option<Self> {
        Some(self.at(code_address(self.0.regs[LINK])))
    }

    fn at(&self, pc: u64) -> Self {
        Self(libc::user_regs_struct { pc, pstate: self.0.pstate & !BRANCH_TYPE, ..self.0 })
    }
}

/// The floating-point registers of a stopped thread.
pub struct FloatRegisters(libc::user_fpsimd_struct);

impl FloatRegisters {
    pub fn read(tid: i32) -> Option<Self> {
        // SAFETY: the type is plain data.
        unsafe { ptrace::fetch_set(libc::NT_PRFPREG, tid) }.map(Self)
    }

    pub fn write(&self, tid: i32) {
        ptrace::store_set(libc::NT_PRFPREG, tid, &self.0);
    }
}

/// The registers that unwinding follows from a function to its caller.
#[derive(Clone, Copy)]
pub struct Frame {
    pub registers: UnwindRegsAarch64,
    /// A function may keep its frame record anywhere in its frame. So once a function has been unwound without tables,
    /// the stack pointer is only a lower bound, and the tables of its callers cannot be used.
    has_exact_stack: bool,
}

impl Frame {
    pub fn stack_pointer(&self) -> u64 {
        self.registers.sp()
    }

    pub fn frame_pointer(&self) -> u64 {
        self.registers.fp()
    }

    /// The frame of a caller whose return address was found at `slot`.
    pub fn above(slot: u64, frame_pointer: u64) -> Self {
        Self { registers: unwind_registers(0, slot, frame_pointer), has_exact_stack: false }
    }

    /// Whether the next step may use the unwind tables, given whether they cover its function.
    pub fn may_use_tables(&mut self, is_covered: bool) -> bool {
        self.has_exact_stack &= is_covered;
        self.has_exact_stack
    }
}

/// A saved return address, without its signature.
pub fn code_address(word: u64) -> u64 {
    word & ADDRESS_BITS
}

/// The call that `address` follows, or None if it follows none.
pub fn call_before(address: u64, memory: &File) -> Option<Call> {
    let at = address.checked_sub(4)?;
    let word = instruction(memory, at)?;
    if word >> 26 == 0b10_0101 {
        let target = at.wrapping_add_signed(signed(word, 26) * 4);
        return Some(Call::To(through_stub(target, memory).unwrap_or(target)));
    }
    (word & 0xffff_fc1f == 0xd63f_0000).then_some(Call::Indirect)
}

/// The constant that was the first argument of the call that `address` follows, if `adrp` and `add x0` made it.
pub fn constant_arguments(address: u64, memory: &File) -> Vec<u64> {
    let before = || {
        (2..8).filter_map(|back| address.checked_sub(4 * back)).filter_map(|at| Some((at, instruction(memory, at)?)))
    };
    let find = || {
        let (_, add) = before().find(|(_, word)| word & 0xffc0_001f == 0x9100_0000)?;
        let (at, page) = before().find(|(_, word)| word & 0x9f00_001f == 0x9000_0000 | add >> 5 & 0x1f)?;
        let pages = signed(page >> 5, 19) << 2 | i64::from(page >> 29 & 3);
        Some((at & !0xfff).wrapping_add_signed(pages << 12) + u64::from(add >> 10 & 0xfff))
    };
    find().into_iter().collect()
}

/// None unless it is `udf`, or in the encodings of an extension that compilers use and some processors lack.
pub fn instruction_at(address: u64, memory: &File) -> Option<Instruction> {
    /// A mask, the bits under it, and the extension.
    const EXTENSIONS: [(u32, u32, &str); 7] = [
        (0x1e00_0000, 0x0400_0000, "SVE"),
        (0x9e00_0000, 0x8000_0000, "SME"),
        (0x3fff_fc00, 0x38bf_c000, "LRCPC"),
        (0x3f20_0c00, 0x3820_0000, "LSE"),
        (0x3fa0_7c00, 0x08a0_7c00, "LSE"),
        (0x9fe0_fc00, 0x0e80_9400, "DotProd"),
        (0xdfe0_f400, 0x4e80_a400, "I8MM"),
    ];
    let word = instruction(memory, address)?;
    let extension = EXTENSIONS.iter().find(|&&(mask, bits, _)| word & mask == bits);
    let features = extension.map(|&(.., name)| name.to_owned()).into_iter().collect();
    let is_trap = word >> 16 == 0;
    (is_trap || extension.is_some()).then(|| Instruction { name: format!("{word:#010x}"), features, is_trap })
}

/// Where the linker's stub for an imported function leads. It starts with `adrp x16` and `ldr x17, [x16, #offset]`.
fn through_stub(stub: u64, memory: &File) -> Option<u64> {
    let (page, load) = (instruction(memory, stub)?, instruction(memory, stub + 4)?);
    if page & 0x9f00_001f != 0x9000_0010 || load & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    let pages = signed(page >> 5, 19) << 2 | i64::from(page >> 29 & 3);
    read_word(memory, (stub & !0xfff).wrapping_add_signed(pages << 12) + u64::from(load >> 10 & 0xfff) * 8).ok()
}

/// The lowest `bits` of a word, as a signed number.
fn signed(word: u32, bits: u32) -> i64 {
    i64::from((word << (32 - bits)) as i32 >> (32 - bits))
}

fn instruction(memory: &File, address: u64) -> Option<u32> {
    let mut bytes = [0; 4];
    memory.read_exact_at(&mut bytes, address).ok().map(|()| u32::from_le_bytes(bytes))
}

fn unwind_registers(link: u64, stack: u64, frame: u64) -> UnwindRegsAarch64 {
    UnwindRegsAarch64::new_with_ptr_auth_mask(PtrAuthMask(ADDRESS_BITS), link, stack, frame)
}
