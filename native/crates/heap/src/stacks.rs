//! Takes native stacks, quickly enough to do so at every allocation, and keeps each distinct one once.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use framehop::{FrameAddress, Unwinder as _};

use crate::modules::{self, File, Owner};
use crate::processor::{Cache, Frame};
use crate::protocol::Place;

/// So many frames tell one site from another. A block without pages of its own keeps no more.
pub const SHORT: usize = 8;
pub const LONG: usize = 40;
/// Enough of Node's frames in a row to tell a call from a finalizer, and that from the end of a worker.
const HOST_FRAMES: usize = 10;
const MOST_STACKS: usize = 1 << 17;
const OFFSET_BITS: u32 = 40;

/// Each frame is the number of a file and an offset in it, so it means the same after the library has been unloaded.
pub struct Stack {
    frames: [u64; LONG],
    length: usize,
    pub has_addon: bool,
}

#[derive(PartialEq, Clone, Copy)]
pub enum Wanted {
    Any,
    /// Gives up as soon as it is plain that the work is done for the host.
    ForAddon,
}

impl Stack {
    #[inline]
    pub fn take(from: Frame, limit: usize, wanted: Wanted) -> Self {
        let mut stack = Self { frames: [0; LONG], length: 0, has_addon: false };
        with_caches(|caches| stack.walk(from, limit, wanted, caches));
        stack
    }

    fn walk(&mut self, from: Frame, limit: usize, wanted: Wanted, caches: &mut Caches) -> Option<()> {
        let mut modules = modules::known();
        let readable = from.sp.saturating_sub(128)..top_of_stack(from.sp);
        // SAFETY: the address is aligned, and in this thread's stack.
        let word = |address: usize| unsafe { (address as *const u64).read_volatile() };
        let mut read =
            |at: u64| (at & 7 == 0 && readable.contains(&(at as usize))).then(|| word(at as usize)).ok_or(());
        let mut state = from.state();
        let mut address = match from.interrupted {
            Some(_) => FrameAddress::from_instruction_pointer(from.pc as u64),
            None => FrameAddress::from_return_address(from.pc as u64)?,
        };
        let mut in_host = 0;
        loop {
            let at = address.address_for_lookup() as usize;
            if !self.has_addon && modules.at(at).is_none() {
                modules = modules::refreshed();
            }
            // Generated code has no tables.
            let module = modules.at(at)?;
            if wanted == Wanted::ForAddon
                && !self.has_addon
                && matches!(module.file.owner, Owner::Host | Owner::Harness)
            {
                return None;
            }
            self.has_addon |= module.file.owner == Owner::Addon;
            in_host = if module.file.owner == Owner::Host { in_host + 1 } else { 0 };
            if module.file.owner != Owner::Harness {
                // One is added, so that every frame reads as a return address.
                self.frames[self.length] = (module.number as u64) << OFFSET_BITS | (at + 1 - module.range.start) as u64;
                self.length += 1;
            }
            if self.length == limit || (self.has_addon && in_host == HOST_FRAMES) {
                return None;
            }
            let cache = caches[(at >> 9) % caches.len()].get_or_insert_with(Cache::new);
            let caller = modules.unwinder.unwind_frame(address, &mut state, cache, &mut read).ok()??;
            address = FrameAddress::from_return_address(caller)?;
        }
    }

    fn frames(&self) -> &[u64] {
        &self.frames[..self.length]
    }

    /// The file of its innermost frame, if that is an addon's.
    pub fn addon(&self) -> Option<&'static File> {
        let file = modules::known().files[(self.frames().first()? >> OFFSET_BITS) as usize];
        (file.owner == Owner::Addon).then_some(file)
    }

    pub fn places(&self) -> Vec<Place> {
        places(self.frames())
    }
}

/// glibc keeps a thread's descriptor just above its stack. On a stack of another kind, such as a coroutine's, nothing
/// is known to be readable.
fn top_of_stack(sp: usize) -> usize {
    unsafe extern "C" {
        static __libc_stack_end: usize;
    }
    // SAFETY: the dynamic linker sets the variable before any code runs, and `pthread_self` cannot fail.
    let tops = unsafe { [libc::pthread_self() as usize, __libc_stack_end] };
    tops.into_iter().find(|top| top.wrapping_sub(sp) < 8 << 20).unwrap_or(0)
}

/// One cache of unwinding rules has 509 places, and a large addon allocates through thousands of functions.
type Caches = [Option<Cache>; 16];

/// Caches are lent to threads, which then have nothing to free as they end.
#[inline]
fn with_caches(work: impl FnOnce(&mut Caches) -> Option<()>) {
    struct Lent(Caches);
    // SAFETY: a cache holds only memory of its own.
    unsafe impl Send for Lent {}
    static CACHES: [Mutex<Lent>; 32] = [const { Mutex::new(Lent([const { None }; 16])) }; 32];
    let first = crate::thread::id() as usize;
    match (first..first + CACHES.len()).find_map(|index| CACHES[index % CACHES.len()].try_lock().ok()) {
        Some(mut lent) => work(&mut lent.0),
        None => work(&mut Caches::default()),
    };
}

fn places(frames: &[u64]) -> Vec<Place> {
    let files = &modules::known().files;
    let place = |&frame: &u64| {
        let (file, offset) = (files[(frame >> OFFSET_BITS) as usize], (frame & ((1 << OFFSET_BITS) - 1)) as usize);
        Place { library: file.path.clone(), offset, file_address: file.first_address + offset }
    };
    frames.iter().map(place).collect()
}

#[derive(Default)]
pub struct Mixer(u64);

impl Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }
    fn finish(&self) -> u64 {
        self.0
    }
}

pub type Quick = BuildHasherDefault<Mixer>;

fn hash(frames: &[u64]) -> u64 {
    let mut mixer = Mixer(1);
    frames.iter().for_each(|&frame| mixer.write_u64(frame));
    mixer.finish()
}

/// Stacks are numbered from 1.
pub struct Kept {
    numbers: HashMap<u64, (u32, u32), Quick>,
    stacks: Vec<Box<[u64]>>,
}

static KEPT: Mutex<Kept> = Mutex::new(Kept { numbers: HashMap::with_hasher(Quick::new()), stacks: Vec::new() });

pub fn kept() -> MutexGuard<'static, Kept> {
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Kept {
    /// A stack's number, and how often it has now been seen. The number is 0 once no more can be kept.
    pub fn add(&mut self, stack: &Stack) -> (u32, u32) {
        let key = hash(stack.frames());
        if let Some((number, count)) = self.numbers.get_mut(&key) {
            *count = count.saturating_add(1);
            return (*number, *count);
        }
        if self.stacks.len() == MOST_STACKS {
            return (0, u32::MAX);
        }
        self.stacks.push(stack.frames().into());
        *self.numbers.entry(key).or_insert((self.stacks.len() as u32, 1))
    }

    pub fn frames(&self, number: u32) -> &[u64] {
        self.stacks.get((number as usize).wrapping_sub(1)).map_or(&[], |frames| frames)
    }

    /// A site is the same for a long and a short stack, and however Node came to call the addon. It comes with the number
    /// of the outermost addon's file.
    pub fn site(&self, number: u32, files: &[&File]) -> (u64, u64) {
        let frames = self.frames(number);
        let frames = &frames[..frames.len().min(SHORT)];
        let is_addons =
            |frame: &u64| files.get((frame >> OFFSET_BITS) as usize).is_none_or(|file| file.owner == Owner::Addon);
        let Some(last) = frames.iter().rposition(is_addons) else { return (hash(frames), 0) };
        (hash(&frames[..=last]), frames[last] >> OFFSET_BITS)
    }
}

pub fn places_of(number: u32) -> Vec<Place> {
    let frames = kept().frames(number).to_vec();
    places(&frames)
}
