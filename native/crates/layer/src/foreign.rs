use std::ffi::c_void;

use crate::Task;

/// A task as C sees it: `void (*)(const void *context, size_t index)`.
pub type ForeignTask = unsafe extern "C" fn(*const c_void, usize);

/// Lends `task` to C code as a function and its context. Any thread may call them until `region` returns.
pub fn with_foreign_task(task: Task, region: impl FnOnce(ForeignTask, *const c_void)) {
    unsafe extern "C" fn call(context: *const c_void, index: usize) {
        // SAFETY: `context` points to `task`, which is `Sync` and outlives `region`.
        let task = unsafe { *context.cast::<Task>() };
        task(index);
    }
    region(call, (&raw const task).cast());
}
