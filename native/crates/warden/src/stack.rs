//! Unwinds the stacks of a stopped process, from its `.eh_frame` tables and, in JIT code, its frame pointers.

use std::{fs::File, io, ops::Range, os::unix::fs::FileExt, sync::Arc};

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{FrameAddress, Module, Unwinder};
use serde_json::{Value, json};

use crate::binary::{Binaries, Binary, Section};
use crate::maps::{self, Mapping};
use crate::ptrace::Registers;

const MAX_FRAMES: usize = 48;

struct Library {
    path: String,
    range: Range<u64>,
    binary: Arc<Binary>,
}

pub struct AddressSpace {
    pub memory: File,
    mappings: Vec<Mapping>,
    libraries: Vec<Library>,
    unwinder: UnwinderX86_64<Section>,
    cache: CacheX86_64,
}

impl AddressSpace {
    pub fn open(tid: i32, binaries: &mut Binaries) -> io::Result<Self> {
        let memory = File::options().read(true).write(true).open(format!("/proc/{tid}/mem"))?;
        let mappings = maps::read(tid)?;
        let mut libraries: Vec<Library> = Vec::new();
        let mut unwinder = UnwinderX86_64::new();
        for first in mappings.iter().filter(|mapping| mapping.offset == 0 && mapping.path.starts_with('/')) {
            let start = first.range.start;
            let known = libraries.last().is_some_and(|library| library.range.contains(&start));
            let has_code = mappings.iter().any(|other| other.executable && other.path == first.path);
            let Some(binary) = (!known && has_code).then(|| binaries.get(&first.path)).flatten() else { continue };
            let range = start..start + binary.size;
            unwinder.add_module(Module::new(first.path.clone(), range.clone(), start, binary.unwind_tables()));
            libraries.push(Library { path: first.path.clone(), range, binary });
        }
        Ok(Self { memory, mappings, libraries, unwinder, cache: CacheX86_64::new() })
    }

    /// The address of an exported function.
    pub fn export(&self, name: &str) -> Option<u64> {
        self.libraries.iter().find_map(|library| Some(library.range.start + library.binary.export(name)?))
    }

    pub fn frames(&mut self, registers: &Registers) -> Vec<Value> {
        let mut address = FrameAddress::from_instruction_pointer(registers.rip);
        let mut state = UnwindRegsX86_64::new(registers.rip, registers.rsp, registers.rbp);
        let mut frames = vec![self.describe(registers.rip, false)];
        if !self.is_code(registers.rip) {
            // A call to nowhere, such as into an unloaded library: the caller's address is on top of the stack.
            let caller = read_word(&self.memory, registers.rsp).ok().filter(|&word| self.is_code(word));
            let Some(caller) = caller.and_then(FrameAddress::from_return_address) else { return frames };
            address = caller;
            state = UnwindRegsX86_64::new(caller.address(), registers.rsp + 8, registers.rbp);
            frames.push(self.describe(caller.address(), true));
        }
        while frames.len() < MAX_FRAMES {
            let mut read = |at| read_word(&self.memory, at).map_err(drop);
            let Ok(Some(caller)) = self.unwinder.unwind_frame(address, &mut state, &mut self.cache, &mut read) else {
                break;
            };
            let Some(next) = FrameAddress::from_return_address(caller) else { break };
            address = next;
            frames.push(self.describe(caller, true));
            if !self.is_code(caller) {
                break;
            }
        }
        frames
    }

    fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.range.contains(&address))
    }

    fn is_code(&self, address: u64) -> bool {
        self.mapping(address).is_some_and(|mapping| mapping.executable)
    }

    /// What is at an address. A return address is looked up one byte earlier, within the call that it follows.
    pub fn describe(&self, address: u64, is_return: bool) -> Value {
        let mut place = json!({ "address": format!("{address:#x}"), "code": self.is_code(address) });
        if let Some(library) = self.libraries.iter().find(|library| library.range.contains(&address)) {
            let offset = address - library.range.start;
            let lookup = offset.saturating_sub(u64::from(is_return));
            place["library"] = json!(library.path);
            place["offset"] = json!(offset);
            if let Some((name, within)) = library.binary.function_at(lookup) {
                place["function"] = json!([name, within + offset - lookup]);
            }
            if library.binary.has_line_numbers() {
                place["lineAddress"] = json!(library.binary.base + lookup);
            }
        } else if let Some(mapping) = self.mapping(address).filter(|mapping| mapping.path.starts_with('/')) {
            // A file that has been deleted, or V8's second copy of its builtins.
            place["library"] = json!(mapping.path);
            place["offset"] = json!(address - mapping.range.start + mapping.offset);
            let original = self.libraries.iter().find(|library| library.path == mapping.path);
            let offset = address - mapping.range.start + mapping.offset;
            if let Some(function) = original.and_then(|library| library.binary.function_at(offset)) {
                place["function"] = json!(function);
            }
        }
        place
    }
}

pub fn read_word(memory: &File, address: u64) -> io::Result<u64> {
    let mut bytes = [0; 8];
    memory.read_exact_at(&mut bytes, address)?;
    Ok(u64::from_ne_bytes(bytes))
}
