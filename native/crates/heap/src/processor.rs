//! All that depends on the processor: where a caller's frame is, and how to unwind from there.

use std::arch::asm;

#[cfg(target_arch = "aarch64")]
pub use framehop::aarch64::{CacheAarch64 as Cache, UnwindRegsAarch64 as State, UnwinderAarch64 as Unwinder};
#[cfg(target_arch = "x86_64")]
pub use framehop::x86_64::{CacheX86_64 as Cache, UnwindRegsX86_64 as State, UnwinderX86_64 as Unwinder};

/// A frame to unwind from.
#[derive(Clone, Copy)]
pub struct Frame {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    /// Set if a signal interrupted it. Otherwise `pc` is a return address. On arm64 it holds the link register.
    pub interrupted: Option<usize>,
}

impl Frame {
    pub fn returning(pc: usize, sp: usize, fp: usize) -> Self {
        Self { pc, sp, fp, interrupted: None }
    }

    /// The frame of the function that this is written in, which must not return while it is used.
    #[inline(always)]
    pub fn here() -> Self {
        let (pc, sp, fp, link): (usize, usize, usize, usize);
        // SAFETY: it only copies registers.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", "xor esi, esi",
                out("rax") pc, out("rcx") sp, out("rdx") fp, out("rsi") link);
            #[cfg(target_arch = "aarch64")]
            asm!("adr x0, .", "mov x1, sp", "mov x2, x29", "mov x3, x30",
                out("x0") pc, out("x1") sp, out("x2") fp, out("x3") link);
        }
        Self { pc, sp, fp, interrupted: Some(link) }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn of_signal(context: &libc::ucontext_t) -> Self {
        let register = |number: i32| context.uc_mcontext.gregs[number as usize] as usize;
        let (pc, sp, fp) = (register(libc::REG_RIP), register(libc::REG_RSP), register(libc::REG_RBP));
        Self { pc, sp, fp, interrupted: Some(0) }
    }

    #[cfg(target_arch = "aarch64")]
    pub fn of_signal(context: &libc::ucontext_t) -> Self {
        let libc::mcontext_t { pc, sp, regs, .. } = context.uc_mcontext;
        Self { pc: pc as usize, sp: sp as usize, fp: regs[29] as usize, interrupted: Some(regs[30] as usize) }
    }

    /// The caller of a function that was interrupted before its first instruction.
    ///
    /// # Safety
    /// The stack pointer is that of a running thread.
    pub unsafe fn caller(self) -> Self {
        if cfg!(target_arch = "aarch64") {
            return Self::returning(self.interrupted.unwrap_or(0), self.sp, self.fp);
        }
        // SAFETY: the call has pushed its return address.
        Self::returning(unsafe { *(self.sp as *const usize) }, self.sp + 8, self.fp)
    }

    #[cfg(target_arch = "x86_64")]
    pub fn state(self) -> State {
        State::new(self.pc as u64, self.sp as u64, self.fp as u64)
    }

    #[cfg(target_arch = "aarch64")]
    pub fn state(self) -> State {
        let mask = framehop::aarch64::PtrAuthMask::from_max_known_address((1 << 48) - 1);
        State::new_with_ptr_auth_mask(mask, self.interrupted.unwrap_or(self.pc) as u64, self.sp as u64, self.fp as u64)
    }
}

/// Whether the access that faulted was a write, where the processor says so plainly.
#[cfg(target_arch = "x86_64")]
pub fn was_write(context: &libc::ucontext_t) -> Option<bool> {
    Some(context.uc_mcontext.gregs[libc::REG_ERR as usize] & 2 != 0)
}

#[cfg(target_arch = "aarch64")]
pub fn was_write(_: &libc::ucontext_t) -> Option<bool> {
    None
}

/// Exports a C function of up to three arguments. It goes on in `$to`, which gets its caller's frame as three more.
macro_rules! export_with_caller {
    ($($name:ident => $to:path),* $(,)?) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("endbr64", "mov rcx, [rsp]", "lea r8, [rsp + 8]", "mov r9, rbp", "jmp {}", sym $to);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("hint #34", "mov x3, x30", "mov x4, sp", "mov x5, x29", "b {}", sym $to);
        }
    )*};
}
pub(crate) use export_with_caller;
