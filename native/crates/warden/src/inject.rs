//! Gets the JavaScript stack of a thread that will not return to its event loop, by making the thread call the
//! function that Node uses when it aborts. This happens only once the verdict is settled and the kill is next, so a
//! call that goes wrong costs the JavaScript stack and nothing else.

use std::{fs, time::Duration};

use crate::processor::{FloatRegisters, Registers};
use crate::ptrace::{self, Change};
use crate::stack::AddressSpace;

/// Addresses that are never mapped. The segfault of jumping to one hands the thread back to us.
const RETURNED: u64 = 0x10;
const AT_SAFEPOINT: u64 = 0x20;
const PATIENCE: Duration = Duration::from_millis(800);

pub struct NodeFunctions {
    current_isolate: u64,
    request_interrupt: u64,
    /// The watcher's function, if it is loaded. Older releases of Node lack their own.
    write_stack: Option<u64>,
    dump_backtrace: Option<u64>,
    fopen: u64,
    fileno: u64,
    dup: u64,
    dup2: u64,
}

impl NodeFunctions {
    pub fn find(space: &AddressSpace) -> Option<Self> {
        Some(Self {
            current_isolate: space.export("_ZN2v87Isolate13TryGetCurrentEv")?,
            request_interrupt: space.export("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_")?,
            write_stack: space.export("isomatrix_write_js_stack"),
            dump_backtrace: space.export("_ZN4node23DumpJavaScriptBacktraceEP8_IO_FILE"),
            fopen: space.export("fopen")?,
            fileno: space.export("fileno")?,
            dup: space.export("dup")?,
            dup2: space.export("dup2")?,
        })
    }
}

/// A stopped thread that runs our calls, on its own stack.
pub struct Borrowed<'a> {
    tid: i32,
    memory: &'a fs::File,
    /// Where the thread goes on when it is given back.
    pub home: Registers,
    floats: Option<FloatRegisters>,
    /// The thread's death, if it died in our hands.
    death: Option<Change>,
}

impl<'a> Borrowed<'a> {
    pub fn new(tid: i32, home: Registers, memory: &'a fs::File) -> Self {
        Self { tid, memory, home, floats: FloatRegisters::read(tid), death: None }
    }

    pub fn js_stack(&mut self, node: &NodeFunctions, in_addon: bool, file: &str) -> Option<String> {
        let isolate = self.call(node.current_isolate, [0; 3], &[]).filter(|&isolate| isolate != 0)?;
        // V8 can walk its frames once it has left JavaScript: for an addon, a system call or an interrupt.
        if !in_addon && !self.home.is_in_system_call(self.memory) {
            self.call(node.request_interrupt, [isolate, AT_SAFEPOINT, 0], &[])?;
            self.run_to_safepoint()?;
        }
        let text = format!("w\0{file}\0");
        let at = self.home.free_stack(text.len());
        let read = || fs::read(file).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if let Some(write_stack) = node.write_stack
            && self.call(write_stack, [at + 2, 0, 0], text.as_bytes())? != 0
        {
            return read();
        }
        let dump_backtrace = node.dump_backtrace?;
        let stream = self.call(node.fopen, [at + 2, at, 0], text.as_bytes()).filter(|&stream| stream != 0)?;
        // Node writes only a heading to the stream that it is given, and the frames to stderr.
        let descriptor = self.call(node.fileno, [stream, 0, 0], &[])?;
        let stderr = self.call(node.dup, [2, 0, 0], &[])?;
        self.call(node.dup2, [descriptor, 2, 0], &[])?;
        self.call(dump_backtrace, [stream, 0, 0], &[]);
        self.call(node.dup2, [stderr, 2, 0], &[]);
        read()
    }

    /// Lets the thread go on. Returns its death instead, if it has died.
    pub fn give_back(self) -> Option<Change> {
        if self.death.is_none() {
            self.go_home();
            ptrace::resume(self.tid, 0);
        }
        self.death
    }

    fn go_home(&self) {
        self.home.write(self.tid);
        if let Some(floats) = &self.floats {
            floats.write(self.tid);
        }
    }

    /// Calls a function with `data` copied to `home.free_stack(data.len())`.
    fn call(&mut self, function: u64, arguments: [u64; 3], data: &[u8]) -> Option<u64> {
        self.home.calling(function, arguments, data, RETURNED, self.memory)?.write(self.tid);
        self.run().filter(|after| after.program_counter() == RETURNED).map(|after| after.return_value())
    }

    fn run_to_safepoint(&mut self) -> Option<()> {
        self.go_home();
        self.home = self.run()?;
        self.floats = FloatRegisters::read(self.tid);
        if self.home.program_counter() != AT_SAFEPOINT {
            return None;
        }
        // V8 has called our interrupt callback. Home is now the return from it.
        self.home = self.home.returning(self.memory)?;
        Some(())
    }

    /// Runs the thread to its next stop, stopping it ourselves if that takes too long.
    fn run(&mut self) -> Option<Registers> {
        ptrace::resume(self.tid, 0);
        let change = ptrace::await_change(self.tid, PATIENCE).or_else(|| {
            ptrace::interrupt(self.tid);
            ptrace::await_change(self.tid, PATIENCE)
        })?;
        if !change.is_stop() {
            self.death = Some(change);
        }
        Registers::read(self.tid)
    }
}
