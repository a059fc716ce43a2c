//! Source lines, from a binary's debug information. The runner asks a separate process for them once the cell has
//! gone, so a huge or damaged line table can neither delay a verdict nor bring down a warden that has a cell.

use std::{io, iter};

use addr2line::Context;
use addr2line::gimli::{DwarfSections, EndianSlice, NativeEndian};
use object::{Object, ObjectSection};

use crate::{binary::Binary, protocol::SourceLine};

/// `addresses` are in the file's own terms, as `Place::line_address` is.
pub fn look_up(path: &str, addresses: &[u64]) -> io::Result<Vec<Option<SourceLine>>> {
    let binary = Binary::open(path)?;
    let file = binary.elf().ok_or_else(|| io::Error::other("not an ELF file"))?;
    let sections = DwarfSections::load(|id| {
        file.section_by_name(id.name()).map_or(Ok(Default::default()), |section| section.uncompressed_data())
    })
    .map_err(io::Error::other)?;
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, NativeEndian));
    let context = Context::from_dwarf(dwarf).map_err(io::Error::other)?;
    let line_at = |&address: &u64| {
        let location = context.find_location(address).ok()??;
        let mut callers = Vec::new();
        if let Ok(mut frames) = context.find_frames(address).skip_all_loads() {
            // The first frame is `location` itself.
            let locations = iter::from_fn(|| frames.next().ok()?).skip(1).filter_map(|frame| frame.location);
            callers.extend(locations.filter_map(|at| Some((at.file?.to_owned(), at.line?))));
        }
        Some(SourceLine { file: location.file?.to_owned(), line: location.line?, callers })
    };
    Ok(addresses.iter().map(line_at).collect())
}
