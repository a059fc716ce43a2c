//! What the threaded layers share. A layer implements [`Pool`] and calls [`install`]; this crate does the rest.

pub mod addon;
mod foreign;
mod guard;
mod probes;

use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use foreign::{ForeignTask, with_foreign_task};
pub use guard::ForkGuard;
pub use isomatrix_kernels::Task;

pub trait Pool: Sync {
    /// Who made the runtime.
    fn vendor(&self) -> &'static str;

    /// Called on the JavaScript thread before each parallel call, sync or async.
    /// An error says why the pool cannot be used in this forked process.
    fn enter(&self) -> Result<(), String> {
        Ok(())
    }

    /// One parallel region: calls `task` with each index below `count`, on at most `threads` threads.
    fn for_each(&self, threads: usize, count: usize, task: Task);
}

static POOL: OnceLock<&'static dyn Pool> = OnceLock::new();
static POOL_SIZE: AtomicUsize = AtomicUsize::new(0);

/// Makes `pool` this binary's layer. Call it when the binary is loaded.
pub fn install(pool: &'static dyn Pool) {
    POOL.get_or_init(|| pool);
}

fn pool() -> &'static dyn Pool {
    *POOL.get().expect("the layer calls install() when it is loaded")
}

/// The most threads that a region may ask for. It is fixed before the first region.
pub fn pool_size() -> usize {
    POOL_SIZE.load(Ordering::SeqCst).max(1)
}

/// Runs the tasks that no other thread has taken yet.
pub fn take_tasks(next: &AtomicUsize, count: usize, task: Task) {
    std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < count).for_each(task);
}

/// Prints one line in one write, so that lines from several processes do not mix.
pub fn warn(message: &str) {
    // There is nowhere to report that stderr is closed.
    let _ = std::io::stderr().write_all(format!("isomatrix: {message}\n").as_bytes());
}

pub fn abort(reason: &str) -> ! {
    warn(&format!("aborting: {reason}"));
    std::process::abort()
}
