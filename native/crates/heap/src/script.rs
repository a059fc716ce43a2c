//! Takes JavaScript stacks, and keeps each distinct one once. They are numbered from 1.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::js_stack::{self, JsStack, Positions};
use crate::node::{self, Env};
use crate::protocol::JsFrame;
use crate::thread;

const MOST_STACKS: usize = 4096;

thread_local! {
    /// The guard's own, so an addon's last error stays as it was. It is 0 on a thread that runs no JavaScript.
    static ENV: Cell<Env> = const { Cell::new(0) };
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
}

static COLLECTIONS: AtomicU32 = AtomicU32::new(0);

/// Whether any thread is collecting garbage.
#[inline(always)]
pub fn is_any_collecting() -> bool {
    COLLECTIONS.load(Relaxed) != 0
}

pub fn thread_started(env: Env) {
    extern "C" fn before() {
        if !IS_COLLECTING.replace(true) {
            COLLECTIONS.fetch_add(1, Relaxed);
        }
    }
    extern "C" fn after() {
        if IS_COLLECTING.replace(false) {
            COLLECTIONS.fetch_sub(1, Relaxed);
        }
    }
    const MINOR_AND_MAJOR: i32 = 0b111;
    let Some(engine) = node::engine() else { return };
    // SAFETY: the isolate is this thread's, and the callbacks ignore their arguments.
    unsafe {
        (engine.before_gc)((engine.current)(), before, MINOR_AND_MAJOR);
        (engine.after_gc)((engine.current)(), after, MINOR_AND_MAJOR);
    }
    js_stack::find_functions();
    ENV.set(env);
}

pub fn thread_ended() {
    ENV.set(0);
}

/// The number of the current stack, or 0. Call it only from within an addon.
pub fn current() -> u32 {
    let (env, mut scope) = (ENV.get(), 0);
    // Nothing may be allocated in JavaScript's heap during a collection.
    let Some(api) = node::api().filter(|_| env != 0 && !IS_COLLECTING.get()) else { return 0 };
    // SAFETY: the environment is this thread's, and the stack is used only within the scope.
    unsafe {
        if (api.open_scope)(env, &mut scope) != 0 {
            return 0;
        }
        let number = JsStack::take(thread::id()).map_or(0, |stack| keep(&stack));
        (api.close_scope)(env, scope);
        number
    }
}

#[derive(Default)]
pub struct Scripts {
    numbers: HashMap<Positions, u32>,
    stacks: Vec<Vec<JsFrame>>,
    /// By file. They are large, so each is kept once.
    source_maps: HashMap<String, String>,
}

pub fn scripts() -> MutexGuard<'static, Option<Scripts>> {
    static SCRIPTS: Mutex<Option<Scripts>> = Mutex::new(None);
    SCRIPTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// V8 may collect while it is asked, and run an addon's code, so no lock is held meanwhile.
fn keep(stack: &JsStack) -> u32 {
    let positions = stack.positions();
    match scripts().get_or_insert_default() {
        all if all.numbers.contains_key(&positions) => return all.numbers[&positions],
        all if all.stacks.len() >= MOST_STACKS => return 0,
        _ => {}
    }
    let mut frames = stack.describe(|_| true);
    let mut all = scripts();
    let all = all.get_or_insert_default();
    all.source_maps.extend(frames.iter_mut().filter_map(|frame| Some((frame.file.clone(), frame.source_map.take()?))));
    all.stacks.push(frames);
    *all.numbers.entry(positions).or_insert(all.stacks.len() as u32)
}

/// Innermost first.
pub fn frames_of(number: u32) -> Vec<JsFrame> {
    let mut all = scripts();
    let all = all.get_or_insert_default();
    let with_map = |frame: &JsFrame| JsFrame { source_map: all.source_maps.get(&frame.file).cloned(), ..frame.clone() };
    all.stacks.get((number as usize).wrapping_sub(1)).into_iter().flatten().map(with_map).collect()
}
