//! The libraries that are loaded, whose each is, and their tables for unwinding.
//!
//! Those that were there when the guard started are the host's. Later ones are addons, or came with an addon.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::slice;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::*};

use framehop::{ExplicitModuleSectionInfo, Unwinder as _};

use crate::next::Next;
use crate::processor::Unwinder;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Host,
    /// The C library and the C++ library allocate for whoever calls them.
    Standard,
    Addon,
    /// This library and the watcher.
    Harness,
}

/// It outlives its library's stay in the process, so that old stacks can still be named.
pub struct File {
    pub path: String,
    pub owner: Owner,
    /// The address that its file gives to its first byte.
    pub first_address: usize,
    /// Whether it has been seen to take memory straight from the system.
    pub maps_memory: AtomicBool,
}

pub struct Module {
    pub range: Range<usize>,
    /// Its place in `files`.
    pub number: usize,
    pub file: &'static File,
}

/// A new one is made for each change. Old ones are never freed, since another thread may be reading them.
#[derive(Default)]
pub struct Modules {
    loaded: Vec<Module>,
    pub files: Vec<&'static File>,
    pub unwinder: Unwinder<&'static [u8]>,
    changes: u64,
}

static CURRENT: AtomicPtr<Modules> = AtomicPtr::new(null_mut());
static CLOSING: AtomicUsize = AtomicUsize::new(0);

impl Modules {
    #[inline]
    pub fn at(&self, address: usize) -> Option<&Module> {
        let after = self.loaded.partition_point(|module| module.range.start <= address);
        self.loaded[..after].last().filter(|module| address < module.range.end)
    }
}

/// It may lack a library that has only just been loaded.
#[inline]
pub fn known() -> &'static Modules {
    // SAFETY: the pointer is null, or to a value that is never changed or freed.
    match unsafe { CURRENT.load(Acquire).as_ref() } {
        Some(modules) if CLOSING.load(Acquire) == 0 => modules,
        _ => refreshed(),
    }
}

/// It waits for the dynamic linker, so call it with no lock held.
pub fn refreshed() -> &'static Modules {
    loop {
        let pointer = CURRENT.load(Acquire);
        // SAFETY: as above.
        let old = unsafe { pointer.as_ref() };
        let mut new = Modules::default();
        each_object(&mut |info| {
            new.changes = info.dlpi_adds + info.dlpi_subs;
            if old.is_some_and(|old| old.changes == new.changes) {
                return false;
            }
            if new.files.is_empty() {
                new.files = old.map(|old| old.files.clone()).unwrap_or_default();
            }
            new.add(info, old.is_none());
            true
        });
        if let Some(old) = old.filter(|old| old.changes == new.changes) {
            return old;
        }
        new.loaded.sort_by_key(|module| module.range.start);
        let new = Box::leak(Box::new(new));
        if CURRENT.compare_exchange(pointer, new, AcqRel, Acquire).is_ok() {
            if new.files[old.map_or(0, |old| old.files.len())..].iter().any(|file| file.owner == Owner::Addon) {
                crate::addon_found();
            }
            return new;
        }
    }
}

fn each_object(mut visit: &mut dyn FnMut(&libc::dl_phdr_info) -> bool) {
    unsafe extern "C" fn step(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the linker passes a valid description, and the pointer to `visit` below.
        unsafe { (!(*visit.cast::<&mut dyn FnMut(&libc::dl_phdr_info) -> bool>())(&*info)).into() }
    }
    // SAFETY: `step` takes its last argument for what it is.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
}

impl Modules {
    fn add(&mut self, info: &libc::dl_phdr_info, is_start: bool) {
        // SAFETY: the description has that many headers, and its name is a C string.
        let (headers, name) =
            unsafe { (slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), CStr::from_ptr(info.dlpi_name)) };
        let bias = info.dlpi_addr as usize;
        let spans = |kind| {
            let of_kind = headers.iter().filter(move |one| one.p_type == kind);
            of_kind.map(move |one| bias + one.p_vaddr as usize..bias + (one.p_vaddr + one.p_memsz) as usize)
        };
        let Some(range) = spans(libc::PT_LOAD).reduce(|first, next| first.start..next.end) else { return };
        let path = if name.is_empty() {
            std::env::current_exe().unwrap_or_default()
        } else {
            name.to_string_lossy().as_ref().into()
        };
        let path = path.to_string_lossy().into_owned();
        let number = self.files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            let (owner, first_address) = (owner_of(&path, is_start), range.start - bias);
            self.files.push(Box::leak(Box::new(File { path, owner, first_address, maps_memory: false.into() })));
            self.files.len() - 1
        });
        if let Some(header) = spans(libc::PT_GNU_EH_FRAME).next()
            && let Some(start) = frames_of(&header)
            && let Some(segment) = spans(libc::PT_LOAD).find(|segment| segment.contains(&start))
        {
            // SAFETY: both lie in loaded segments. They are read only for a frame in this library, which is then loaded.
            let bytes =
                |span: &Range<usize>| Some(unsafe { slice::from_raw_parts(span.start as *const u8, span.len()) });
            let in_file = |span: &Range<usize>| Some((span.start - bias) as u64..(span.end - bias) as u64);
            let frames = start..segment.end;
            let sections = ExplicitModuleSectionInfo {
                base_svma: (range.start - bias) as u64,
                eh_frame_hdr_svma: in_file(&header),
                eh_frame_hdr: bytes(&header),
                eh_frame_svma: in_file(&frames),
                eh_frame: bytes(&frames),
                ..Default::default()
            };
            let (start, end) = (range.start as u64, range.end as u64);
            self.unwinder.add_module(framehop::Module::new(String::new(), start..end, start, sections));
        }
        self.loaded.push(Module { range, number, file: self.files[number] });
    }
}

/// Where `.eh_frame` starts, by its header. Every linker writes that as 4 bytes, relative to their own place.
fn frames_of(header: &Range<usize>) -> Option<usize> {
    const RELATIVE_SIGNED_4: u8 = 0x1b;
    // SAFETY: the header is loaded, and has these bytes.
    let [1, RELATIVE_SIGNED_4, _, _, a, b, c, d] =
        (header.len() >= 8).then(|| unsafe { *(header.start as *const [u8; 8]) })?
    else {
        return None;
    };
    (header.start + 4).checked_add_signed(i32::from_ne_bytes([a, b, c, d]) as isize)
}

fn owner_of(path: &str, is_start: bool) -> Owner {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match is_start {
        _ if is(&["isomatrix-heap.", "isomatrix-watcher."]) => Owner::Harness,
        true if is(&["libc.so", "libc-2", "libpthread", "libstdc++", "libc++"]) => Owner::Standard,
        true => Owner::Host,
        // The C library loads these for itself.
        false if is(&["libnss_"]) || path.contains("/gconv/") => Owner::Host,
        false => Owner::Addon,
    }
}

/// Another library may take the place of one that is unloaded, and must not be unwound by the old tables.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(library: *mut c_void) -> c_int {
    static NEXT: Next = Next::new(c"dlclose");
    CLOSING.fetch_add(1, AcqRel);
    // SAFETY: it is the caller's own call.
    let result = unsafe { NEXT.call(library as usize, 0, 0) };
    if !CURRENT.load(Acquire).is_null() {
        refreshed();
    }
    CLOSING.fetch_sub(1, AcqRel);
    result as c_int
}
