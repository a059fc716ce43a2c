//! What `mapReduce` needs from the system, and the native kernel of its worked example.

#[cfg(target_os = "linux")]
pub mod linux;
pub mod mixture;
