//! The `openmp` layer. Each calling thread gets a team of its own. After a fork, LLVM's runtime starts new teams,
//! while GNU's waits for ever for the old ones.

use std::ffi::{c_int, c_void};

use isomatrix_layer::{ForeignTask, ForkGuard, Pool, Task, with_foreign_task};

// SAFETY: these match the definitions in region.c, and the first has no preconditions.
unsafe extern "C" {
    safe fn isomatrix_openmp_is_gnu() -> bool;
    fn isomatrix_openmp_for_each(threads: c_int, count: usize, task: ForeignTask, context: *const c_void);
}

static GUARD: ForkGuard = ForkGuard::new("openmp (GNU)");

struct OpenMp;

impl Pool for OpenMp {
    fn vendor(&self) -> &'static str {
        if isomatrix_openmp_is_gnu() { "GNU" } else { "LLVM" }
    }

    fn enter(&self) -> Result<(), String> {
        if isomatrix_openmp_is_gnu() { GUARD.enter() } else { Ok(()) }
    }

    fn for_each(&self, threads: usize, count: usize, task: Task) {
        with_foreign_task(task, |task, context| {
            // SAFETY: the loop ends at a barrier, so no thread calls the task after this returns.
            unsafe { isomatrix_openmp_for_each(threads as c_int, count, task, context) }
        });
    }
}

#[napi_derive::module_init]
fn init() {
    isomatrix_layer::install(&OpenMp);
}
