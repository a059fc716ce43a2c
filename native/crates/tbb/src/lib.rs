//! The `tbb` layer. region.cc stops the pool before a fork where it can. Where it could not, the child works serially.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU32, Ordering};

use isomatrix_layer::{ForeignTask, Pool, Task, pool_size, warn, with_foreign_task};

// SAFETY: these match the definitions in region.cc, and the first two have no preconditions.
unsafe extern "C" {
    safe fn isomatrix_tbb_watch_forks();
    safe fn isomatrix_tbb_note_caller();
    fn isomatrix_tbb_for_each(
        pool_size: usize,
        threads: c_int,
        count: usize,
        task: ForeignTask,
        context: *const c_void,
    ) -> bool;
}

struct Tbb;

impl Pool for Tbb {
    fn vendor(&self) -> &'static str {
        "oneTBB"
    }

    fn enter(&self) -> Result<(), String> {
        isomatrix_tbb_note_caller();
        Ok(())
    }

    fn for_each(&self, threads: usize, count: usize, task: Task) {
        with_foreign_task(task, |foreign, context| {
            // SAFETY: `parallel_for` waits for its tasks, so no thread calls one after this returns.
            if !unsafe { isomatrix_tbb_for_each(pool_size(), threads as c_int, count, foreign, context) } {
                warn_once();
                (0..count).for_each(task);
            }
        });
    }
}

fn warn_once() {
    static WARNED_IN: AtomicU32 = AtomicU32::new(0);
    let pid = std::process::id();
    if WARNED_IN.swap(pid, Ordering::SeqCst) != pid {
        warn(
            "warning: the tbb layer runs serially in this process, which was forked during a parallel call or from \
             a thread other than the one that started TBB. Fork from that thread, between calls.",
        );
    }
}

#[napi_derive::module_init]
fn init() {
    isomatrix_tbb_watch_forks();
    isomatrix_layer::install(&Tbb);
}
