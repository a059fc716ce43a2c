//! All that depends on the processor: its registers, its unwinder and its calling convention. Another processor needs
//! one more file here, with the same public items.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub use aarch64::*;

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("the warden supports only x86-64 and arm64");

/// A call instruction.
#[derive(Clone, Copy)]
pub enum Call {
    To(u64),
    /// Through a register or a computed address, so its target is no longer known.
    Indirect,
}
