//! All that depends on the processor: the stubs that stand in for functions.
//!
//! Each stub loads its own number and jumps to common code, which saves the call as a `Frame` and passes that to
//! `dispatch`. It copies as many arguments from the stack as the widest function has. For a narrower one that reads a
//! few words of the callers' frames, which are always there.

use std::arch::global_asm;

use crate::dispatch::{STUBS, dispatch};

const STUB_BYTES: usize = 16;

unsafe extern "C" {
    static isomatrix_stubs: u8;
}

pub fn stub(number: usize) -> usize {
    (&raw const isomatrix_stubs).addr() + number * STUB_BYTES
}

#[cfg(target_arch = "x86_64")]
global_asm!(
    ".text",
    ".balign 16",
    ".globl isomatrix_stubs",
    ".hidden isomatrix_stubs",
    "isomatrix_stubs:",
    ".cfi_startproc",
    ".set .Lnumber, 0",
    ".rept {stubs}",
    "endbr64",
    "movl $.Lnumber, %eax",
    "jmp .Lcommon",
    ".balign 16",
    ".set .Lnumber, .Lnumber + 1",
    ".endr",
    ".Lcommon:",
    "pushq %rbp",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset %rbp, -16",
    "movq %rsp, %rbp",
    ".cfi_def_cfa_register %rbp",
    "pushq %rax",
    "pushq 8(%rbp)",
    "movq %xmm0, %rax",
    "pushq %rax",
    ".irp word, 48(%rbp), 40(%rbp), 32(%rbp), 24(%rbp), 16(%rbp), %r9, %r8, %rcx, %rdx, %rsi, %rdi",
    "pushq \\word",
    ".endr",
    "movq %rsp, %rdi",
    "call {dispatch}",
    "leave",
    ".cfi_def_cfa %rsp, 8",
    "ret",
    ".cfi_endproc",
    stubs = const STUBS,
    dispatch = sym dispatch,
    options(att_syntax),
);

#[cfg(target_arch = "aarch64")]
global_asm!(
    ".text",
    ".balign 16",
    ".globl isomatrix_stubs",
    ".hidden isomatrix_stubs",
    "isomatrix_stubs:",
    ".cfi_startproc",
    ".set .Lnumber, 0",
    ".rept {stubs}",
    // `bti c`, in a spelling that every assembler takes.
    "hint #34",
    "mov x9, #.Lnumber",
    "b .Lcommon",
    ".balign 16",
    ".set .Lnumber, .Lnumber + 1",
    ".endr",
    ".Lcommon:",
    "stp x29, x30, [sp, #-16]!",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset x29, -16",
    ".cfi_offset x30, -8",
    "mov x29, sp",
    ".cfi_def_cfa_register x29",
    "sub sp, sp, #112",
    "stp x0, x1, [sp]",
    "stp x2, x3, [sp, #16]",
    "stp x4, x5, [sp, #32]",
    "stp x6, x7, [sp, #48]",
    "ldp x10, x11, [x29, #16]",
    "stp x10, x11, [sp, #64]",
    "ldr x10, [x29, #32]",
    "str x10, [sp, #80]",
    "str d0, [sp, #88]",
    "stp x30, x9, [sp, #96]",
    "mov x0, sp",
    "bl {dispatch}",
    "mov sp, x29",
    "ldp x29, x30, [sp], #16",
    ".cfi_def_cfa sp, 0",
    ".cfi_restore x29",
    ".cfi_restore x30",
    "ret",
    ".cfi_endproc",
    stubs = const STUBS,
    dispatch = sym dispatch,
);
