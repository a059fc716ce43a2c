//! Unwinds the stacks of a stopped process, from its `.eh_frame` tables and, in JIT code, its frame pointers.

use std::{fs::File, io, ops::Range, sync::Arc};

use framehop::{FrameAddress, Module, Unwinder as _};

use crate::binary::{Binaries, Binary, Section};
use crate::maps::{self, Mapping};
use crate::processor::{Frame, Registers, UnwindCache, Unwinder};
use crate::{musl, procfs::read_word, protocol::Place};

pub const MAX_FRAMES: usize = 48;

struct Library {
    path: String,
    range: Range<u64>,
    binary: Arc<Binary>,
}

pub struct AddressSpace {
    pub memory: File,
    mappings: Vec<Mapping>,
    libraries: Vec<Library>,
    unwinder: Unwinder<Section>,
    cache: UnwindCache,
    /// An unwinder that knows no tables, and so follows frame pointers.
    plain: (Unwinder<Section>, UnwindCache),
}

impl AddressSpace {
    pub fn open(tid: i32, binaries: &mut Binaries) -> io::Result<Self> {
        let memory = File::options().read(true).write(true).open(format!("/proc/{tid}/mem"))?;
        let mappings = maps::read(tid)?;
        let mut libraries: Vec<Library> = Vec::new();
        let mut unwinder = Unwinder::new();
        for first in mappings.iter().filter(|mapping| mapping.offset == 0 && mapping.path.starts_with('/')) {
            let start = first.range.start;
            let known = libraries.iter().any(|library| library.path == first.path && library.range.contains(&start));
            let has_code = mappings.iter().any(|other| other.executable && other.path == first.path);
            let Some(binary) =
                (!known && has_code).then(|| binaries.get(&crate::view::as_seen_by(tid, &first.path))).flatten()
            else {
                continue;
            };
            let range = start..start + binary.size;
            unwinder.add_module(Module::new(first.path.clone(), range.clone(), start, binary.unwind_tables()));
            libraries.push(Library { path: first.path.clone(), range, binary });
        }
        let plain = (Unwinder::new(), UnwindCache::new());
        Ok(Self { memory, mappings, libraries, unwinder, cache: UnwindCache::new(), plain })
    }

    /// The address of an exported function.
    pub fn export(&self, name: &str) -> Option<u64> {
        self.libraries.iter().find_map(|library| Some(library.range.start + library.binary.export(name)?))
    }

    pub fn frames(&mut self, registers: &Registers) -> Vec<Place> {
        let start = registers.program_counter();
        let mut address = FrameAddress::from_instruction_pointer(start);
        let mut state = registers.for_unwinding();
        let mut frames = vec![self.describe(start, false)];
        if !self.is_code(start) {
            // A call to nowhere, such as into an unloaded library. Unwinding starts from the caller.
            let caller = registers.returning(&self.memory).filter(|caller| self.is_code(caller.program_counter()));
            let Some(caller) = caller else { return frames };
            let Some(next) = FrameAddress::from_return_address(caller.program_counter()) else { return frames };
            address = next;
            state = caller.for_unwinding();
            frames.push(self.describe(next.address(), true));
        }
        while frames.len() < MAX_FRAMES {
            let here = address.address_for_lookup();
            let caller = if self.is_musl(here) && !self.has_tables(here) {
                let Some(found) = musl::find_caller(self, &state) else { break };
                // The function through which musl was entered, such as `abort`, says the most of what happened there.
                let name = |place: &Place| place.function.as_ref().map(|(name, _)| name.clone());
                let entry = found.entry.map(|entry| self.describe(entry, false));
                frames.extend(entry.filter(|entry| name(entry) != frames.last().and_then(name)));
                state = found.frame;
                found.address
            } else {
                let Some(caller) = self.step(address, &mut state) else { break };
                caller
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

    /// Moves `frame` from the function at `address` to its caller, and gives the return address.
    pub fn step(&mut self, address: FrameAddress, frame: &mut Frame) -> Option<u64> {
        let (unwinder, cache) = match frame.may_use_tables(self.has_tables(address.address_for_lookup())) {
            // The innermost function may be a stub that has no frame, which only the full unwinder allows for.
            false if address.is_return_address() => (&self.plain.0, &mut self.plain.1),
            _ => (&self.unwinder, &mut self.cache),
        };
        let mut read = |at| read_word(&self.memory, at).map_err(drop);
        unwinder.unwind_frame(address, &mut frame.registers, cache, &mut read).ok()?
    }

    pub fn is_musl(&self, address: u64) -> bool {
        self.library(address).is_some_and(|library| musl::is_its_path(&library.path))
    }

    fn has_tables(&self, address: u64) -> bool {
        self.library(address).is_some_and(|library| library.binary.has_tables_for(address - library.range.start))
    }

    /// An older loader has a wide gap between its segments, in which other libraries may lie or may have lain. The
    /// innermost is meant, and an address that is not mapped is in none.
    fn library(&self, address: u64) -> Option<&Library> {
        self.mapping(address)?;
        self.libraries.iter().rfind(|library| library.range.contains(&address))
    }

    fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.range.contains(&address))
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.mapping(address).is_some_and(|mapping| mapping.executable)
    }

    /// What is at an address. A return address is looked up one byte earlier, within the call that it follows.
    pub fn describe(&self, address: u64, is_return: bool) -> Place {
        let mut place = Place { address: format!("{address:#x}"), code: self.is_code(address), ..Place::default() };
        if let Some(Library { path, range, binary }) = self.library(address) {
            let offset = address - range.start;
            let lookup = offset.saturating_sub(u64::from(is_return));
            place.library = Some(path.clone());
            place.offset = Some(offset);
            place.function = binary.function_at(lookup).map(|(name, within)| (name, within + offset - lookup));
            place.line_address = binary.has_line_numbers().then(|| binary.base + lookup);
        } else if let Some(mapping) = self.mapping(address).filter(|mapping| mapping.path.starts_with('/')) {
            // A file that has been deleted, or V8's second copy of its builtins.
            let offset = address - mapping.range.start + mapping.offset;
            let original = self.libraries.iter().find(|library| library.path == mapping.path);
            place.library = Some(mapping.path.clone());
            place.offset = Some(offset);
            place.function = original.and_then(|library| library.binary.function_at(offset));
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_among_a_programs_segments_is_no_part_of_it() {
        const LARGEST_PAGE: usize = 1 << 16;
        static mut SPARE: [u8; 2 * LARGEST_PAGE] = [1; 2 * LARGEST_PAGE];
        let page = (&raw mut SPARE).addr().next_multiple_of(LARGEST_PAGE);
        let owner = || {
            let space = AddressSpace::open(std::process::id() as i32, &mut Binaries::default()).unwrap();
            space.describe(page as u64, false).library
        };
        assert_eq!(owner().as_deref(), std::env::current_exe().unwrap().to_str());
        // SAFETY: the pages lie within `SPARE`, which nothing reads or writes.
        assert_eq!(unsafe { libc::munmap(page as *mut _, LARGEST_PAGE) }, 0);
        assert_eq!(owner(), None);
    }
}
