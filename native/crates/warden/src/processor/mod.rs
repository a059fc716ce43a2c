//! All that depends on the processor: its registers, its unwinder and its calling convention. Another processor needs
//! one more file here, with the same public items.

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub use x86_64::*;

#[cfg(not(target_arch = "x86_64"))]
compile_error!("the warden supports only x86-64");
