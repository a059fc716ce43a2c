//! The libraries that are loaded into this process, as the dynamic linker sees them.

use std::ffi::{CStr, c_int, c_void};
use std::{io, ops::Range, slice};

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// A loaded executable or library. Its tables may be read only while it stays loaded.
pub struct Object {
    /// Empty for the executable, under glibc.
    pub path: String,
    /// What is added to the addresses in its file.
    pub bias: usize,
    segments: Vec<Elf64_Phdr>,
}

/// Chooses an object by its path, its bias and its segments.
type Test<'a> = dyn Fn(&CStr, usize, &[Elf64_Phdr]) -> bool + 'a;

impl Object {
    pub fn containing(address: usize) -> Option<Self> {
        Self::find(&|_, bias, segments| {
            segments.iter().any(|one| one.p_type == libc::PT_LOAD && span(bias, one).contains(&address))
        })
    }

    pub fn named(fits: impl Fn(&str) -> bool) -> Option<Self> {
        Self::find(&|path, _, _| path.to_str().is_ok_and(&fits))
    }

    fn find(fits: &Test) -> Option<Self> {
        type Search<'a> = (&'a Test<'a>, Option<Object>);
        unsafe extern "C" fn visit(info: *mut dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
            // SAFETY: the linker passes a valid description, and the pointer to `search` below.
            let (info, (fits, found)) = unsafe { (&*info, &mut *search.cast::<Search>()) };
            // SAFETY: the description has that many headers.
            let segments = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
            let bias = info.dlpi_addr as usize;
            // SAFETY: the name is a C string.
            let path = unsafe { CStr::from_ptr(info.dlpi_name) };
            if fits(path, bias, segments) {
                *found = Some(Object { path: path.to_string_lossy().into_owned(), bias, segments: segments.to_vec() });
            }
            found.is_some().into()
        }
        let mut search: Search = (fits, None);
        // SAFETY: `visit` takes its last argument for a `Search`.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    /// From its first byte to its last.
    pub fn range(&self) -> Range<usize> {
        let spans = self.of_type(libc::PT_LOAD).map(|one| span(self.bias, one));
        spans.reduce(|first, next| first.start..next.end).unwrap_or_default()
    }

    /// Its dynamic symbols whose names have this start.
    pub fn symbols(&self, start: &'static [u8]) -> impl Iterator<Item = (&'static CStr, *mut Elf64_Sym)> {
        let tables = self.table(DT_SYMTAB).zip(self.table(DT_STRTAB));
        let count = self.symbol_count().unwrap_or(0);
        tables.into_iter().flat_map(move |tables| {
            (0..count).filter(move |&index| starts_with(tables, index, start)).map(move |index| symbol(tables, index))
        })
    }

    /// The words in which the linker puts the addresses of these imported functions, each with the index of its name.
    pub fn imports_of(&self, names: &[&CStr]) -> Vec<(usize, usize)> {
        let Some(tables) = self.table(DT_SYMTAB).zip(self.table(DT_STRTAB)) else { return Vec::new() };
        [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)]
            .into_iter()
            .filter_map(|(start, size)| self.table(start).zip(self.dynamic(size)))
            // SAFETY: the dynamic section gives the table's place and size, and a relocation is three words.
            .flat_map(|(start, size)| unsafe { slice::from_raw_parts(start as *const [usize; 3], size / 24) })
            .filter(|[_, info, _]| info >> 32 != 0)
            .filter_map(|[offset, info, _]| {
                let index = names.iter().position(|name| starts_with(tables, info >> 32, name.to_bytes_with_nul()))?;
                Some((self.bias + offset, index))
            })
            .collect()
    }

    /// Writes a word of this object, and leaves its page as protected as it was.
    ///
    /// # Safety
    /// `address` is an aligned word of this object, and `value` is right for all who read it.
    pub unsafe fn patch(&self, address: usize, value: usize) -> io::Result<()> {
        // SAFETY: `sysconf` only reads.
        let size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let page = address / size * size;
        let protect = |protection| {
            // SAFETY: the page is this object's, and keeps every permission that it had.
            let failed = unsafe { libc::mprotect(page as *mut c_void, size, protection) } != 0;
            if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
        };
        let protection = self.protection_of(address, size);
        protect(protection | libc::PROT_WRITE)?;
        // SAFETY: the page is now writable, and the caller answers for the rest.
        unsafe { (address as *mut usize).write_volatile(value) };
        protect(protection)
    }

    fn protection_of(&self, address: usize, page_size: usize) -> c_int {
        // After relocating, the linker makes this part read-only, up to its last page boundary.
        let mut relro = self.of_type(libc::PT_GNU_RELRO).map(|one| span(self.bias, one));
        if relro.any(|part| (part.start..part.end / page_size * page_size).contains(&address)) {
            return libc::PROT_READ;
        }
        let segment = self.of_type(libc::PT_LOAD).find(|one| span(self.bias, one).contains(&address));
        let has = |flag, protection| if segment.is_some_and(|one| one.p_flags & flag != 0) { protection } else { 0 };
        libc::PROT_READ | has(libc::PF_W, libc::PROT_WRITE) | has(libc::PF_X, libc::PROT_EXEC)
    }

    /// Only the hash tables say how many symbols there are. In GNU's, the last is at the end of the last chain.
    fn symbol_count(&self) -> Option<usize> {
        // SAFETY: every index below is within the table, by the table's own header.
        let word = |table: usize, index: usize| unsafe { *(table as *const u32).add(index) } as usize;
        let Some(table) = self.table(DT_GNU_HASH) else { return self.table(DT_HASH).map(|table| word(table, 1)) };
        let (first_symbol, buckets) = (word(table, 1), 4 + 2 * word(table, 2));
        let chains = buckets + word(table, 0);
        let last_chain = (buckets..chains).map(|index| word(table, index)).max().filter(|&start| start != 0)?;
        (last_chain..).find(|index| word(table, chains + index - first_symbol) & 1 == 1).map(|last| last + 1)
    }

    /// glibc adds the bias to these entries in place, and musl does not.
    fn table(&self, tag: usize) -> Option<usize> {
        self.dynamic(tag).map(|address| if address < self.bias { address + self.bias } else { address })
    }

    fn dynamic(&self, tag: usize) -> Option<usize> {
        let section = span(self.bias, self.of_type(libc::PT_DYNAMIC).next()?);
        // SAFETY: the segment is mapped, and holds pairs of a tag and a value.
        let entries = unsafe { slice::from_raw_parts(section.start as *const [usize; 2], section.len() / 16) };
        entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    fn of_type(&self, kind: u32) -> impl Iterator<Item = &Elf64_Phdr> {
        self.segments.iter().filter(move |one| one.p_type == kind)
    }
}

fn span(bias: usize, segment: &Elf64_Phdr) -> Range<usize> {
    let start = bias.wrapping_add(segment.p_vaddr as usize);
    start..start + segment.p_memsz as usize
}

/// Node has megabytes of names, so this reads no further than the first difference.
fn starts_with((symbols, strings): (usize, usize), index: usize, start: &[u8]) -> bool {
    // SAFETY: as in `symbol`. Only the last byte of `start` may be 0, so the comparison stops within the name.
    unsafe {
        let name = (strings + (*(symbols as *const Elf64_Sym).add(index)).st_name as usize) as *const u8;
        start.iter().enumerate().all(|(at, &byte)| *name.add(at) == byte)
    }
}

fn symbol((symbols, strings): (usize, usize), index: usize) -> (&'static CStr, *mut Elf64_Sym) {
    // SAFETY: the index comes from the same object's tables, and a symbol's name is a C string in its string table.
    unsafe {
        let symbol = (symbols as *mut Elf64_Sym).add(index);
        (CStr::from_ptr((strings + (*symbol).st_name as usize) as *const _), symbol)
    }
}
