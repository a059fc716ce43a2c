//! x86-64, with the System V calling convention.

use std::{fs::File, os::unix::fs::FileExt};

use framehop::x86_64::UnwindRegsX86_64;
pub use framehop::x86_64::{CacheX86_64 as UnwindCache, UnwinderX86_64 as Unwinder};

use crate::{procfs::read_word, ptrace};

/// A function may use this much below its stack pointer.
const RED_ZONE: u64 = 128;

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

    pub fn is_in_system_call(&self) -> bool {
        self.0.orig_rax as i64 >= 0
    }

    pub fn for_unwinding(&self) -> UnwindRegsX86_64 {
        UnwindRegsX86_64::new(self.0.rip, self.0.rsp, self.0.rbp)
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
