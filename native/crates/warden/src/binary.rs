//! ELF files: their symbols, flags and unwind tables.

use std::collections::HashMap;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};
use std::{fs, io, time::SystemTime};

use addr2line::gimli::{BaseAddresses, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use framehop::ExplicitModuleSectionInfo;
use memmap2::Mmap;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind, elf};

use crate::protocol::BinaryFacts;

pub struct Binary {
    bytes: Mmap,
    /// The address, in the file's own terms, of its first byte.
    pub base: u64,
    pub size: u64,
    /// Functions as address range and name, by address. Node has a great many, so they are sorted on first use.
    functions: OnceLock<Vec<(Range<u64>, Range<usize>)>>,
}

/// Part of a binary, which keeps the file mapped.
#[derive(Clone, Default)]
pub struct Section(Option<Arc<Binary>>, Range<usize>);

impl Deref for Section {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.0.as_ref().and_then(|binary| binary.bytes.get(self.1.clone())).unwrap_or_default()
    }
}

/// Opened binaries, kept from one trial to the next while their files stay the same.
#[derive(Default)]
pub struct Binaries(HashMap<(String, SystemTime), Option<Arc<Binary>>>);

impl Binaries {
    pub fn get(&mut self, path: &str) -> Option<Arc<Binary>> {
        if self.0.len() > 256 {
            self.0.clear();
        }
        let modified = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        self.0.entry((path.to_owned(), modified)).or_insert_with(|| Binary::open(path).ok().map(Arc::new)).clone()
    }
}

impl Binary {
    pub fn open(path: &str) -> io::Result<Self> {
        // SAFETY: the map is only read. A binary that is rewritten while in use breaks its users in the same way.
        let bytes = unsafe { Mmap::map(&fs::File::open(path)?)? };
        let file = ElfFile64::<Endianness>::parse(&*bytes).map_err(io::Error::other)?;
        let base = file.segments().next().map_or(0, |first| first.address().saturating_sub(first.file_range().0));
        let end = file.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or(base);
        Ok(Self { base, size: end - base, bytes, functions: OnceLock::new() })
    }

    pub fn elf(&self) -> Option<ElfFile64<'_>> {
        ElfFile64::parse(&*self.bytes).ok()
    }

    /// The function at `offset` from the binary's start, demangled, and the offset within it.
    pub fn function_at(&self, offset: u64) -> Option<(String, u64)> {
        let functions = self.functions.get_or_init(|| self.list_functions().unwrap_or_default());
        let address = self.base + offset;
        let (range, name) = functions[..functions.partition_point(|(range, _)| range.start <= address)].last()?;
        let name = String::from_utf8_lossy(&self.bytes[name.clone()]);
        range.contains(&address).then(|| (demangle(&name), address - range.start))
    }

    fn list_functions(&self) -> Option<Vec<(Range<u64>, Range<usize>)>> {
        let file = self.elf()?;
        let symbols = if file.symbols().next().is_some() { file.symbols() } else { file.dynamic_symbols() };
        let mut functions: Vec<_> = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.address() != 0)
            .filter_map(|symbol| {
                let name = symbol.name_bytes().ok()?;
                let start = name.as_ptr().addr().checked_sub(self.bytes.as_ptr().addr())?;
                Some((symbol.address()..symbol.address() + symbol.size(), start..start + name.len()))
            })
            .collect();
        functions.sort_unstable_by_key(|(range, _)| (range.start, range.end));
        // V8's builtins have no size: each runs to the next symbol.
        for index in 1..functions.len() {
            if functions[index - 1].0.is_empty() && self.bytes[functions[index - 1].1.clone()].starts_with(b"Builtins_")
            {
                functions[index - 1].0.end = functions[index].0.start;
            }
        }
        Some(functions)
    }

    /// The offset of an exported function from the binary's start.
    pub fn export(&self, name: &str) -> Option<u64> {
        let file = self.elf()?;
        let mut exports = file.dynamic_symbols().filter(ObjectSymbol::is_definition);
        exports.find(|symbol| symbol.name_bytes() == Ok(name.as_bytes())).map(|symbol| symbol.address() - self.base)
    }

    pub fn has_line_numbers(&self) -> bool {
        self.elf().is_some_and(|file| file.section_by_name(".debug_line").is_some())
    }

    /// Whether the unwind tables describe the function at `offset`. They leave out V8's builtins and nearly all of musl.
    pub fn has_tables_for(&self, offset: u64) -> bool {
        let find = || {
            let file = self.elf()?;
            let (header, frames) = (file.section_by_name(".eh_frame_hdr")?, file.section_by_name(".eh_frame")?);
            let bases = BaseAddresses::default().set_eh_frame_hdr(header.address()).set_eh_frame(frames.address());
            let index = EhFrameHdr::new(header.data().ok()?, NativeEndian).parse(&bases, 8).ok()?;
            let frames = EhFrame::new(frames.data().ok()?, NativeEndian);
            index.table()?.fde_for_address(&frames, &bases, self.base + offset, EhFrame::cie_from_offset).ok().map(drop)
        };
        find().is_some()
    }

    pub fn unwind_tables(self: &Arc<Self>) -> ExplicitModuleSectionInfo<Section> {
        let section = |name| {
            let file = self.elf()?;
            let section = file.section_by_name(name)?;
            let (start, length) = section.file_range()?;
            let bytes = Section(Some(self.clone()), start as usize..(start + length) as usize);
            Some((section.address()..section.address() + length, bytes))
        };
        let (eh_frame_svma, eh_frame) = section(".eh_frame").unzip();
        let (eh_frame_hdr_svma, eh_frame_hdr) = section(".eh_frame_hdr").unzip();
        ExplicitModuleSectionInfo {
            base_svma: self.base,
            text_svma: section(".text").unzip().0,
            got_svma: section(".got").unzip().0,
            eh_frame_svma,
            eh_frame,
            eh_frame_hdr_svma,
            eh_frame_hdr,
            ..Default::default()
        }
    }
}

/// A binary's linker flags and dynamic symbols, and the functions at some offsets in it.
pub fn inspect(path: &str, offsets: &[u64]) -> io::Result<BinaryFacts> {
    let binary = Binary::open(path)?;
    let file = binary.elf().ok_or_else(|| io::Error::other("not an ELF file"))?;
    let endian = file.endian();
    let dynamic = file.elf_section_table().dynamic(endian, file.data()).ok().flatten();
    let nodelete = dynamic.into_iter().flat_map(|(entries, _)| entries).any(|entry| {
        entry.tag32(endian) == Some(elf::DT_FLAGS_1) && entry.d_val(endian) & u64::from(elf::DF_1_NODELETE) != 0
    });
    let names = |undefined: bool| -> Vec<String> {
        let symbols = file.dynamic_symbols().filter(|symbol| symbol.is_undefined() == undefined);
        symbols.filter_map(|symbol| symbol.name().ok()).filter(|name| !name.is_empty()).map(demangle).collect()
    };
    let functions = offsets.iter().map(|&offset| binary.function_at(offset)).collect();
    Ok(BinaryFacts { nodelete, exported: names(false), imported: names(true), functions })
}

fn demangle(name: &str) -> String {
    // Rust's older mangling is valid C++ mangling too, but ends in a hash.
    let rust = rustc_demangle::try_demangle(name).ok().map(|symbol| format!("{symbol:#}"));
    let cpp = || {
        let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"))?;
        symbol.demangle(&cpp_demangle::DemangleOptions::new().no_params().no_return_type()).ok()
    };
    rust.or_else(cpp).unwrap_or_else(|| name.to_owned())
}
