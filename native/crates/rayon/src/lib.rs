//! The `native` layer. Any number of threads may share the pool, but a forked child has none of its threads,
//! and would wait for them for ever.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;

use isomatrix_layer::{ForkGuard, Pool, Task, pool_size, take_tasks};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

static GUARD: ForkGuard = ForkGuard::new("native");
static THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(pool_size()).thread_name(|index| format!("rayon-{index}"));
    builder.build().expect("the system can start ISOMATRIX_NUM_THREADS threads")
});

struct Rayon;

impl Pool for Rayon {
    fn vendor(&self) -> &'static str {
        "rayon"
    }

    fn enter(&self) -> Result<(), String> {
        GUARD.enter()
    }

    fn for_each(&self, threads: usize, count: usize, task: Task) {
        // rayon has no mask: a job for each allowed thread keeps the others out.
        let next = AtomicUsize::new(0);
        THREADS.scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| take_tasks(&next, count, task))));
    }
}

#[napi_derive::module_init]
fn init() {
    isomatrix_layer::install(&Rayon);
}
