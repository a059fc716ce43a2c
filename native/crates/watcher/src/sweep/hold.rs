//! Keeps a worker just before a call until Node has really stopped it.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{thread::sleep, time::Duration};

use super::Sweep;
use crate::api::Status;
use crate::node::{Env, is_refusing};

const POLL: Duration = Duration::from_millis(1);

static RELEASED: Mutex<bool> = Mutex::new(false);
static RELEASE: Condvar = Condvar::new();

unsafe extern "C" {
    fn napi_call_threadsafe_function(function: usize, data: usize, mode: u32) -> Status;
}

pub fn until_stopped(sweep: &Sweep, env: Env) {
    // SAFETY: the function is never released, and the main thread outlives its workers.
    unsafe { napi_call_threadsafe_function(sweep.on_held, 0, 0) };
    if sweep.by_exit {
        // The main thread is inside `process.exit()`, which stops this worker and then waits for it.
        while !is_refusing(env) {
            sleep(POLL);
        }
        // Node marks a worker as stopping just before it tells V8.
        sleep(POLL);
    } else {
        *RELEASE.wait_while(released(), |released| !*released).unwrap_or_else(PoisonError::into_inner) = false;
    }
}

/// The main thread has called `terminate()`.
pub fn release() {
    *released() = true;
    RELEASE.notify_one();
}

pub fn released() -> MutexGuard<'static, bool> {
    RELEASED.lock().unwrap_or_else(PoisonError::into_inner)
}
