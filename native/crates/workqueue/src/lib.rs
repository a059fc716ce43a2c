//! The `workqueue` layer: a pool with room for one region. A second region aborts; a forked child gets a new pool.

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, Once};
use std::{mem, process, ptr, thread};

use isomatrix_layer::{Pool, Task, abort, pool_size, take_tasks};

type Work<'a> = &'a (dyn Fn() + Sync);

struct Queue {
    pid: u32,
    started: Once,
    busy: AtomicBool,
    slot: Mutex<Slot>,
    posted: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct Slot {
    /// The region's work, once for each helper that has yet to join in.
    waiting: Vec<Work<'static>>,
    unfinished: usize,
}

impl Queue {
    /// Takes no lock, since a fork may have left any lock held. An ancestor's queue is left as it is.
    fn of_this_process() -> &'static Queue {
        static CURRENT: AtomicPtr<Queue> = AtomicPtr::new(ptr::null_mut());
        loop {
            let current = CURRENT.load(SeqCst);
            // SAFETY: CURRENT is null or points to a leaked queue, which is only ever shared.
            if let Some(queue) = unsafe { current.as_ref() }.filter(|queue| queue.pid == process::id()) {
                return queue;
            }
            // If another thread's queue gets there first, this one stays unused, and never has threads.
            let _ = CURRENT.compare_exchange(current, Box::into_raw(Box::new(Queue::new())), SeqCst, SeqCst);
        }
    }

    fn new() -> Self {
        Self {
            pid: process::id(),
            started: Once::new(),
            busy: AtomicBool::new(false),
            slot: Mutex::default(),
            posted: Condvar::new(),
            finished: Condvar::new(),
        }
    }

    /// Has `helpers` threads of the pool call `work`, and waits for them.
    fn run(&'static self, helpers: usize, work: Work) {
        if self.busy.swap(true, SeqCst) {
            abort(
                "the workqueue layer is not thread-safe: a parallel region was entered while another was running, \
                 concurrently or nested. Make one call at a time, or set ISOMATRIX_LAYER=threadsafe.",
            );
        }
        self.started.call_once(|| self.start());
        // SAFETY: only the lifetime changes. This function waits below until every helper is done with `work`.
        let work = unsafe { mem::transmute::<Work, Work<'static>>(work) };
        let mut slot = self.slot.lock().unwrap();
        *slot = Slot { waiting: vec![work; helpers], unfinished: helpers };
        self.posted.notify_all();
        drop(self.finished.wait_while(slot, |slot| slot.unfinished > 0));
        self.busy.store(false, SeqCst);
    }

    fn start(&'static self) {
        for index in 0..pool_size() {
            let helper = thread::Builder::new().name(format!("workqueue-{index}")).spawn(|| self.help());
            helper.expect("the system can start ISOMATRIX_NUM_THREADS threads");
        }
    }

    fn help(&self) {
        loop {
            let mut slot = self.posted.wait_while(self.slot.lock().unwrap(), |slot| slot.waiting.is_empty()).unwrap();
            let work = slot.waiting.pop().expect("the wait ends only when there is work");
            drop(slot);
            work();
            self.slot.lock().unwrap().unfinished -= 1;
            self.finished.notify_one();
        }
    }
}

struct Workqueue;

impl Pool for Workqueue {
    fn vendor(&self) -> &'static str {
        "isomatrix"
    }

    fn for_each(&self, threads: usize, count: usize, task: Task) {
        let next = AtomicUsize::new(0);
        Queue::of_this_process().run(threads, &|| take_tasks(&next, count, task));
    }
}

#[napi_derive::module_init]
fn init() {
    isomatrix_layer::install(&Workqueue);
}
