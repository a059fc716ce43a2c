use std::sync::atomic::{AtomicU32, Ordering};

/// Notices that a pool is entered in a fork(2) descendant of the process that started it.
/// It needs no fork handler, so spawning a program costs the pool nothing.
pub struct ForkGuard {
    layer: &'static str,
    started_in: AtomicU32,
}

impl ForkGuard {
    pub const fn new(layer: &'static str) -> Self {
        Self { layer, started_in: AtomicU32::new(0) }
    }

    pub fn enter(&self) -> Result<(), String> {
        let pid = std::process::id();
        match self.started_in.compare_exchange(0, pid, Ordering::SeqCst, Ordering::SeqCst) {
            Err(owner) if owner != pid => Err(format!(
                "the {} layer is not fork-safe: process {pid} was forked after process {owner} started the pool, \
                 and has none of its threads. Fork before the first parallel call, or set ISOMATRIX_LAYER=forksafe.",
                self.layer
            )),
            _ => Ok(()),
        }
    }
}
