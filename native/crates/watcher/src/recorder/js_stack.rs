//! This thread's JavaScript stack, from V8's own API. Unlike an error's stack, it runs no JavaScript, and it gives each
//! script's source map, which a test runner may keep nowhere else.

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::mem::transmute_copy;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use super::look_up;
use crate::protocol::JsFrame;

const MAX_FRAMES: c_int = 20;
/// `kDetailed | kExposeFramesAcrossSecurityOrigins`
const EVERYTHING: c_int = 0x17f;

type Isolate = usize;
type Local = usize;

/// A line and a column, from 0.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location(c_int, c_int);

/// `String::Utf8Value` starts with its text. It, `HandleScope`, `RegisterState` and `SampleInfo` each fit in this.
type Storage = [usize; 16];
type Sample = extern "C" fn(Isolate, &Storage, &mut usize, usize, &mut Storage);

struct V8 {
    current_isolate: extern "C" fn() -> Isolate,
    current_stack: extern "C" fn(Isolate, c_int, c_int) -> Local,
    frame_count: extern "C" fn(Local) -> c_int,
    frame: extern "C" fn(Local, Isolate, u32) -> Local,
    location: extern "C" fn(Local) -> Location,
    script_id: extern "C" fn(Local) -> c_int,
    script_name: extern "C" fn(Local) -> Local,
    function_name: extern "C" fn(Local) -> Local,
    source_map: extern "C" fn(Local) -> Local,
    to_utf8: extern "C" fn(&mut Storage, Isolate, Local, c_int),
    free_utf8: extern "C" fn(&mut Storage),
    open_scope: Option<extern "C" fn(&mut Storage, Isolate)>,
    sample: Option<Sample>,
}

static FUNCTIONS: OnceLock<Option<V8>> = OnceLock::new();

/// A V8 that lacks one of the functions gives no stacks.
pub fn find_functions() {
    fn find<F>(name: &CStr) -> Option<F> {
        // SAFETY: each field of `V8` has the signature that its mangled name spells out, and a `Local` is one word.
        Some(look_up(name)).filter(|&address| address != 0).map(|address| unsafe { transmute_copy(&address) })
    }
    FUNCTIONS.get_or_init(|| {
        Some(V8 {
            current_isolate: find(c"_ZN2v87Isolate13TryGetCurrentEv")?,
            current_stack: find(c"_ZN2v810StackTrace17CurrentStackTraceEPNS_7IsolateEiNS0_17StackTraceOptionsE")?,
            frame_count: find(c"_ZNK2v810StackTrace13GetFrameCountEv")?,
            frame: find(c"_ZNK2v810StackTrace8GetFrameEPNS_7IsolateEj")?,
            location: find(c"_ZNK2v810StackFrame11GetLocationEv")?,
            script_id: find(c"_ZNK2v810StackFrame11GetScriptIdEv")?,
            script_name: find(c"_ZNK2v810StackFrame13GetScriptNameEv")?,
            function_name: find(c"_ZNK2v810StackFrame15GetFunctionNameEv")?,
            source_map: find(c"_ZNK2v810StackFrame25GetScriptSourceMappingURLEv")?,
            to_utf8: find(c"_ZN2v86String9Utf8ValueC1EPNS_7IsolateENS_5LocalINS_5ValueEEE").or_else(|| {
                find(c"_ZN2v86String9Utf8ValueC1EPNS_7IsolateENS_5LocalINS_5ValueEEENS0_12WriteOptionsE")
            })?,
            free_utf8: find(c"_ZN2v86String9Utf8ValueD1Ev")?,
            open_scope: find(c"_ZN2v811HandleScopeC1EPNS_7IsolateE"),
            sample: find(c"_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE"),
        })
    });
}

/// Whether JavaScript is calling native code on this thread, with no garbage collection under way. V8's sampler is made
/// for signal handlers, so it may be asked at any time, and it counts no frames during a collection.
#[allow(dead_code, reason = "the guarded heap shares this file")]
pub fn is_calling() -> bool {
    let Some(Some(V8 { current_isolate, sample: Some(sample), .. })) = FUNCTIONS.get() else { return false };
    let (isolate, mut frame, mut registers, mut info) = (current_isolate(), 0, Storage::default(), Storage::default());
    // The second register is the stack pointer. V8 finds its last frame without the others.
    registers[1] = &raw const frame as usize;
    if isolate != 0 {
        sample(isolate, &registers, &mut frame, 1, &mut info);
    }
    // `SampleInfo` starts with the number of frames.
    info[0] != 0
}

/// A script's number is its own only within one thread's engine.
pub type Script = (i32, c_int);

/// Tells one stack from another.
#[derive(PartialEq, Eq, Hash)]
pub struct Positions(Vec<(Script, Location)>);

/// It is valid until the handle scope in which it was taken closes.
pub struct JsStack {
    v8: &'static V8,
    isolate: Isolate,
    frames: Vec<(Script, Local)>,
}

impl JsStack {
    /// # Safety
    /// A handle scope is open, and V8 may allocate: no garbage collection is under way.
    pub unsafe fn take(thread: i32) -> Option<Self> {
        let v8 = FUNCTIONS.get()?.as_ref()?;
        let isolate = Some((v8.current_isolate)()).filter(|&isolate| isolate != 0)?;
        let stack = Some((v8.current_stack)(isolate, MAX_FRAMES, EVERYTHING)).filter(|&stack| stack != 0)?;
        let frames = (0..(v8.frame_count)(stack) as u32).map(|index| (v8.frame)(stack, isolate, index));
        Some(Self { v8, isolate, frames: frames.map(|frame| ((thread, (v8.script_id)(frame)), frame)).collect() })
    }

    #[allow(dead_code, reason = "the guarded heap shares this file")]
    pub fn drop_innermost(&mut self) {
        self.frames.drain(..self.frames.len().min(1));
    }

    pub fn positions(&self) -> Positions {
        Positions(self.frames.iter().map(|&(script, frame)| (script, (self.v8.location)(frame))).collect())
    }

    /// `is_new` says whether a script's source map has yet to be told.
    pub fn describe(&self, mut is_new: impl FnMut(Script) -> bool) -> Vec<JsFrame> {
        let describe = |&(script, frame): &(Script, Local)| {
            let Location(line, column) = (self.v8.location)(frame);
            let file = self.text((self.v8.script_name)(frame)).unwrap_or_default();
            let is_wanted = !file.contains("/node_modules/") && is_new(script);
            let source_map = is_wanted.then(|| self.text((self.v8.source_map)(frame))).flatten();
            JsFrame {
                name: self.text((self.v8.function_name)(frame)),
                file,
                line: line + 1,
                column: column + 1,
                source_map,
            }
        };
        self.frames.iter().map(describe).collect()
    }

    fn text(&self, string: Local) -> Option<String> {
        if string == 0 {
            return None;
        }
        let mut value = Storage::default();
        (self.v8.to_utf8)(&mut value, self.isolate, string, 0);
        // SAFETY: the first word is null, or a C string that lives until it is freed below.
        let text =
            (value[0] != 0).then(|| unsafe { CStr::from_ptr(value[0] as *const c_char) }.to_string_lossy().into());
        (self.v8.free_utf8)(&mut value);
        text
    }
}

/// The warden makes a thread call this, to write its stack as JSON. It gives 1 if it did.
///
/// # Safety
/// `path` is a C string. The thread is about to be killed, so nothing that this leaves open matters.
#[unsafe(no_mangle)]
unsafe extern "C" fn isomatrix_write_js_stack(path: *const c_char) -> usize {
    let write = || {
        let v8 = FUNCTIONS.get()?.as_ref()?;
        let isolate = Some((v8.current_isolate)()).filter(|&isolate| isolate != 0)?;
        v8.open_scope.inspect(|open| open(&mut Storage::default(), isolate));
        // SAFETY: as the caller vouches. If V8 cannot allocate, the warden loses only this stack.
        let (stack, path) = unsafe { (JsStack::take(0)?, OsStr::from_bytes(CStr::from_ptr(path).to_bytes())) };
        let mut told = HashSet::new();
        std::fs::write(path, serde_json::to_vec(&stack.describe(|script| told.insert(script))).ok()?).ok()
    };
    write().is_some().into()
}
