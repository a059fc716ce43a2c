//! The functions through which `harness/cell/stage/swept-workers.ts` directs a sweep.

use std::collections::HashSet;
use std::ptr::null_mut;

use super::{Progress, SWEEP, Sweep, hold, with_follower};
use crate::api::Status;
use crate::node::{self, CallbackInfo, Env, Value};

unsafe extern "C" {
    fn napi_get_cb_info(env: Env, of: CallbackInfo, n: *mut usize, to: *mut Value, this: usize, data: usize) -> Status;
    fn napi_get_value_string_utf8(env: Env, value: Value, to: *mut u8, size: usize, length: *mut usize) -> Status;
    fn napi_unref_threadsafe_function(env: Env, function: usize) -> Status;
    fn napi_create_threadsafe_function(
        env: Env,
        function: Value,
        resource: Value,
        name: Value,
        queue_size: usize,
        threads: usize,
        finalizer_data: usize,
        finalizer: usize,
        context: usize,
        call_js: usize,
        result: *mut usize,
    ) -> Status;
}

pub fn export(env: Env, exports: Value) {
    node::export(env, exports, c"sweepOpen", open);
    node::export(env, exports, c"sweepFollow", follow);
    node::export(env, exports, c"sweepRelease", release);
}

extern "C" fn open(env: Env, info: CallbackInfo) -> Value {
    let [sites, way, callback] = arguments(env, info);
    let wanted: HashSet<_> = text(env, sites).split_terminator('\0').map(String::from).collect();
    let mut on_held = 0;
    // SAFETY: the values are those of the call in progress. If the first call fails, the second is not made.
    unsafe {
        if napi_create_threadsafe_function(env, callback, 0, way, 0, 1, 0, 0, 0, 0, &mut on_held) != 0 {
            return 0;
        }
        napi_unref_threadsafe_function(env, on_held);
    }
    let by_exit = text(env, way) == "exit";
    SWEEP.get_or_init(|| Sweep { only_lists: wanted.is_empty(), wanted: wanted.into(), by_exit, on_held });
    0
}

extern "C" fn follow(env: Env, info: CallbackInfo) -> Value {
    let [worker, stage] = arguments(env, info).map(|value| text(env, value));
    with_follower(|_, follower| {
        // A stopped worker may run a little more JavaScript, and is followed to its end all the same.
        if let Progress::Running = follower.progress {
            follower.worker = worker.parse().unwrap_or_default();
            follower.stage = stage;
            follower.known.clear();
        }
    });
    0
}

extern "C" fn release(_: Env, _: CallbackInfo) -> Value {
    hold::release();
    0
}

fn arguments<const N: usize>(env: Env, info: CallbackInfo) -> [Value; N] {
    let (mut count, mut values) = (N, [0; N]);
    // SAFETY: Node writes at most `count` values.
    unsafe { napi_get_cb_info(env, info, &mut count, values.as_mut_ptr(), 0, 0) };
    values
}

fn text(env: Env, value: Value) -> String {
    let mut length = 0;
    // SAFETY: without a buffer, Node only gives the length.
    unsafe { napi_get_value_string_utf8(env, value, null_mut(), 0, &mut length) };
    let mut bytes = vec![0; length + 1];
    // SAFETY: Node writes no more than the size that it is given.
    unsafe { napi_get_value_string_utf8(env, value, bytes.as_mut_ptr(), bytes.len(), &mut length) };
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}
