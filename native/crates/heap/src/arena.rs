//! The allocator. It knows nothing of Node, takes no lock and reports nothing: it returns what it finds.
//!
//! One reservation holds a region for each size of slot, then the mirror, then the slots' records. So an address gives
//! its block by arithmetic, and no overrun reaches a record. A block lies in one of two kinds of slot:
//!
//! - On pages of its own, between inaccessible ones. Freed, it is inaccessible too, so a wrong use faults at once.
//! - Among others, between canaries. Freed, it is filled with poison and waits in a quarantine. The poison is a pointer
//!   into the inaccessible mirror, whose address names the block. Damage is found later, when the bytes are checked.

use std::collections::VecDeque;
use std::{io, ops::Range, ptr, slice};

const REGION: usize = 1 << 30;
/// Slots of 64, 96, 128, 192 and so on, up to 96 KiB.
const SHARED_CLASSES: usize = 22;
/// Slots of 16 KiB, 32 KiB and so on, up to 512 MiB.
const PAGED_CLASSES: usize = 16;
const CLASSES: usize = SHARED_CLASSES + PAGED_CLASSES;
/// A larger block always gets pages of its own.
pub const LARGEST_SHARED: usize = 64 << 10;
/// What malloc promises. Libraries rely on it even for small blocks.
pub const ALIGNMENT: usize = 16;

const CANARY: u8 = 0xa7;
const MOST_CANARY: usize = 32;
const QUARANTINE_BLOCKS: usize = 1 << 16;
const QUARANTINE_BYTES: usize = 16 << 20;
/// So many freed slots of each paged size stay inaccessible. They cost no memory.
const QUARANTINE_PAGED: usize = 1 << 14;
/// Each place in the quarantine has this much of the mirror, so that a field's offset does not lead to the next.
const MIRROR_STEP: usize = 1 << 16;
const MIRROR: Range<usize> = CLASSES * REGION..CLASSES * REGION + QUARANTINE_BLOCKS * MIRROR_STEP;

/// A stack, by its number, and the thread that it was on. Zero stands for none.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Step {
    pub stack: u32,
    pub tid: i32,
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[repr(u8)]
pub enum State {
    #[default]
    Unused = 0,
    Live,
    Freed,
}

/// Where a block came from.
#[derive(Clone, Copy, Default, Debug)]
pub struct Origin {
    pub made: Step,
    pub is_buffer: bool,
    /// The number of the call in which it was made.
    pub call: u32,
}

/// A slot's record. All zeros is an unused one.
#[derive(Clone, Copy, Default, Debug)]
pub struct Block {
    pub start: usize,
    pub size: u32,
    pub state: State,
    pub origin: Origin,
    pub freed: Step,
    /// Where an addon last took a Buffer's address, and the number of the JavaScript stack that had called it.
    pub taken: Step,
    pub script: u32,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Harm {
    UseAfterFree,
    DoubleFree,
    InvalidFree,
    Overflow,
    Underflow,
}

#[derive(Debug)]
pub struct Damage {
    pub harm: Harm,
    pub block: Option<Block>,
    /// The byte that was misused. None if a pointer that was read from the freed block was followed.
    pub address: Option<usize>,
    /// Set if changed bytes gave it away, and so the thread that found it need not have done it.
    pub is_late: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Placement {
    Shared,
    /// On pages of its own, as near to the inaccessible page after it as its alignment allows.
    GuardAfter,
    GuardBefore,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Slot {
    class: u32,
    index: u32,
}

#[derive(Default)]
struct Class {
    records: usize,
    used: usize,
    free: VecDeque<u32>,
}

pub struct Arena {
    base: usize,
    end: usize,
    page: usize,
    classes: [Class; CLASSES],
    /// How many more blocks may have pages of their own.
    paged_left: usize,
    /// A ring, which holds the blocks from `released` up to `quarantined`.
    quarantine: Vec<Slot>,
    released: usize,
    quarantined: usize,
    quarantined_bytes: usize,
}

const fn slot_size(class: usize) -> usize {
    if class < SHARED_CLASSES { (64 + 32 * (class % 2)) << (class / 2) } else { 1 << (14 + class - SHARED_CLASSES) }
}

impl Slot {
    fn is_paged(self) -> bool {
        self.class as usize >= SHARED_CLASSES
    }
}

impl Block {
    pub fn end(&self) -> usize {
        self.start + self.size as usize
    }

    fn damage(&self, harm: Harm, address: usize, is_late: bool) -> Damage {
        Damage { harm, block: Some(*self), address: Some(address), is_late }
    }
}

impl Arena {
    /// Each of the `most_paged` blocks that may have pages of their own takes two of the process's mappings.
    pub fn reserve(most_paged: usize) -> io::Result<Self> {
        let records = |class| (REGION / slot_size(class) * size_of::<Block>()).next_multiple_of(MIRROR_STEP);
        let length = MIRROR.end + (0..CLASSES).map(records).sum::<usize>();
        // SAFETY: the kernel chooses the place, so nothing is replaced.
        let base = unsafe { map(0, length, 0) }?;
        let mut classes: [Class; CLASSES] = std::array::from_fn(|_| Class::default());
        let mut end = base + MIRROR.end;
        for (number, class) in classes.iter_mut().enumerate() {
            class.records = end;
            end += records(number);
        }
        let arena = Self {
            base,
            end,
            // SAFETY: `sysconf` only reads.
            page: unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize,
            classes,
            paged_left: most_paged,
            quarantine: vec![Slot::default(); QUARANTINE_BLOCKS],
            released: 0,
            quarantined: 0,
            quarantined_bytes: 0,
        };
        // SAFETY: the range is this arena's. A huge page for each size of slot would only waste memory.
        unsafe { libc::madvise(base as _, length, libc::MADV_NOHUGEPAGE) };
        arena.open(base..base + SHARED_CLASSES * REGION)?;
        arena.open(base + MIRROR.end..end)?;
        Ok(arena)
    }

    /// The addresses of all blocks and all poison.
    pub fn range(&self) -> Range<usize> {
        self.base..self.base + MIRROR.end
    }

    /// The same with the records.
    pub fn reservation(&self) -> Range<usize> {
        self.base..self.end
    }

    /// The block is filled with zeros. None if there is no room for it here. `alignment` is a power of two.
    pub fn allocate(&mut self, size: usize, alignment: usize, placement: Placement, origin: Origin) -> Option<usize> {
        // Whoever asks for whole pages may go on to change their protection.
        if alignment >= self.page || size >= REGION {
            return None;
        }
        let alignment = alignment.max(ALIGNMENT);
        let wants_pages = placement != Placement::Shared || size > LARGEST_SHARED;
        let paged = if wants_pages { self.place_on_pages(size, alignment, placement) } else { None };
        let (slot, start) = paged.or_else(|| self.place_among_others(size, alignment))?;
        let block = Block { start, size: size as u32, state: State::Live, origin, ..Block::default() };
        *self.record_mut(slot) = block;
        for canary in self.canaries(slot, &block) {
            // SAFETY: canaries lie in the accessible part of the slot.
            unsafe { ptr::write_bytes(canary.start as *mut u8, CANARY, canary.len()) };
        }
        Some(start)
    }

    fn place_on_pages(&mut self, size: usize, alignment: usize, placement: Placement) -> Option<(Slot, usize)> {
        let length = size.max(1).next_multiple_of(self.page);
        let class = (SHARED_CLASSES..CLASSES).find(|&class| slot_size(class) >= length + 2 * self.page)?;
        let left = self.paged_left.checked_sub(1)?;
        let slot = self.take_slot(class, QUARANTINE_PAGED)?;
        let first = self.address_of(slot) + self.page;
        if self.open(first..first + length).is_err() {
            self.classes[class].free.push_back(slot.index);
            return None;
        }
        self.paged_left = left;
        let last = (first + length - size.max(1)) & !(alignment - 1);
        Some((slot, if placement == Placement::GuardBefore { first } else { last }))
    }

    fn place_among_others(&mut self, size: usize, alignment: usize) -> Option<(Slot, usize)> {
        let class = (0..SHARED_CLASSES).find(|&class| slot_size(class) >= alignment + size + 8)?;
        let slot = self.take_slot(class, 0)?;
        let start = (self.address_of(slot) + ALIGNMENT).next_multiple_of(alignment);
        // SAFETY: the slot has room for the block, and is nobody's. Old poison must not pass for a pointer.
        unsafe { ptr::write_bytes(start as *mut u8, 0, size) };
        Some((slot, start))
    }

    /// The slot that has been free for longest, once more than `kept` are free or no new one is left.
    fn take_slot(&mut self, number: usize, kept: usize) -> Option<Slot> {
        let class = &mut self.classes[number];
        let index = if class.free.len() > kept || (class.used + 1) * slot_size(number) > REGION {
            class.free.pop_front()?
        } else {
            class.used += 1;
            class.used as u32 - 1
        };
        Some(Slot { class: number as u32, index })
    }

    /// The live block that starts at an address which is about to be freed.
    pub fn to_be_freed(&self, address: usize) -> Result<(Slot, Block), Damage> {
        if let Some(damage) = self.poison_followed(address) {
            return Err(damage);
        }
        let Some((slot, block)) = self.find(address) else {
            return Err(Damage { harm: Harm::InvalidFree, block: None, address: Some(address), is_late: false });
        };
        match (block.start == address, block.state) {
            (true, State::Live) => Ok((slot, block)),
            (true, _) => Err(block.damage(Harm::DoubleFree, address, false)),
            (false, _) => Err(block.damage(Harm::InvalidFree, address, false)),
        }
    }

    /// The damage may be to another block, which was leaving the quarantine.
    pub fn free(&mut self, address: usize, freed: Step) -> Result<(), Damage> {
        let (slot, block) = self.to_be_freed(address)?;
        self.check_canaries(slot, &block)?;
        *self.record_mut(slot) = Block { state: State::Freed, freed, ..block };
        if slot.is_paged() {
            let pages = self.accessible(slot, &block);
            // SAFETY: the pages are the freed block's alone. New ones take no memory, and read as zeros when opened.
            if unsafe { map(pages.start, pages.len(), libc::MAP_FIXED) }.is_ok() {
                self.classes[slot.class as usize].free.push_back(slot.index);
                self.paged_left += 1;
            }
            return Ok(());
        }
        while self.quarantined - self.released == QUARANTINE_BLOCKS || self.quarantined_bytes > QUARANTINE_BYTES {
            self.check_poison(self.released)?;
            let oldest = self.quarantine[self.released % QUARANTINE_BLOCKS];
            self.released += 1;
            self.quarantined_bytes -= slot_size(oldest.class as usize);
            self.classes[oldest.class as usize].free.push_back(oldest.index);
        }
        // SAFETY: the block is aligned, and at least 8 bytes of its slot follow it.
        unsafe { slice::from_raw_parts_mut(address as *mut usize, (block.size as usize).div_ceil(8)) }
            .fill(self.poison(self.quarantined));
        self.quarantine[self.quarantined % QUARANTINE_BLOCKS] = slot;
        self.quarantined += 1;
        self.quarantined_bytes += slot_size(slot.class as usize);
        Ok(())
    }

    /// What is wrong with using `length` bytes at an address, if anything is.
    pub fn check_use(&self, address: usize, length: usize) -> Result<(), Damage> {
        if let Some(damage) = self.poison_followed(address) {
            return Err(damage);
        }
        let Some((_, block)) = self.find(address) else { return Ok(()) };
        let (harm, at) = match block.state {
            State::Freed => (Harm::UseAfterFree, address),
            _ if address < block.start => (Harm::Underflow, address),
            _ if address.saturating_add(length) > block.end() => (Harm::Overflow, address.max(block.end())),
            _ => return Ok(()),
        };
        Err(block.damage(harm, at, false))
    }

    /// Checks every canary and all poison.
    pub fn check_all(&self) -> Result<(), Damage> {
        self.live().try_for_each(|(slot, block)| self.check_canaries(slot, &block))?;
        (self.released..self.quarantined).try_for_each(|place| self.check_poison(place))
    }

    pub fn note_taken(&mut self, address: usize, taken: Step, script: u32) {
        if let Some((slot, block)) = self.find(address).filter(|(_, block)| block.state == State::Live) {
            // An earlier call's line must not be shown with another stack.
            let script = if script == 0 && block.taken.stack == taken.stack { block.script } else { script };
            *self.record_mut(slot) = Block { taken, script, ..block };
        }
    }

    pub fn live(&self) -> impl Iterator<Item = (Slot, Block)> {
        let slots =
            |class: usize| (0..self.classes[class].used as u32).map(move |index| Slot { class: class as u32, index });
        (0..CLASSES).flat_map(slots).map(|slot| (slot, self.record(slot))).filter(|(_, one)| one.state == State::Live)
    }

    /// The block, live or freed, in whose slot an address lies.
    pub fn find(&self, address: usize) -> Option<(Slot, Block)> {
        let offset = address.wrapping_sub(self.base);
        let class = offset / REGION;
        let used = self.classes.get(class)?.used;
        let slot = Slot { class: class as u32, index: (offset % REGION) as u32 / slot_size(class) as u32 };
        ((slot.index as usize) < used).then(|| (slot, self.record(slot))).filter(|(_, one)| one.state != State::Unused)
    }

    /// Whether an address is in a slot with pages of its own.
    pub fn is_paged(range: &Range<usize>, address: usize) -> bool {
        (SHARED_CLASSES..CLASSES).contains(&(address.wrapping_sub(range.start) / REGION))
    }

    fn poison(&self, place: usize) -> usize {
        self.base + MIRROR.start + place % QUARANTINE_BLOCKS * MIRROR_STEP + MIRROR_STEP / 4
    }

    fn poison_followed(&self, address: usize) -> Option<Damage> {
        let offset = address.wrapping_sub(self.base);
        let place = MIRROR.contains(&offset).then(|| (offset - MIRROR.start) / MIRROR_STEP)?;
        let block = (place < self.quarantined).then(|| self.record(self.quarantine[place]))?;
        let block = (block.state == State::Freed).then_some(block);
        Some(Damage { harm: Harm::UseAfterFree, block, address: None, is_late: false })
    }

    fn check_poison(&self, place: usize) -> Result<(), Damage> {
        let (block, poison) = (self.record(self.quarantine[place % QUARANTINE_BLOCKS]), self.poison(place));
        // SAFETY: these are the words that `free` filled.
        let words = unsafe { slice::from_raw_parts(block.start as *const usize, (block.size as usize).div_ceil(8)) };
        // Without an early exit, the compiler compares many words at once.
        if words.iter().fold(0, |changed, word| changed | (word ^ poison)) == 0 {
            return Ok(());
        }
        let index = words.iter().position(|&word| word != poison).unwrap_or(0);
        let byte = (words[index] ^ poison).trailing_zeros() as usize / 8;
        Err(block.damage(Harm::UseAfterFree, block.start + 8 * index + byte, true))
    }

    fn check_canaries(&self, slot: Slot, block: &Block) -> Result<(), Damage> {
        let [before, after] = self.canaries(slot, block);
        for (canary, harm) in [(after, Harm::Overflow), (before, Harm::Underflow)] {
            // SAFETY: canaries lie in the accessible part of a live block's slot.
            let bytes = unsafe { slice::from_raw_parts(canary.start as *const u8, canary.len()) };
            if bytes != &[CANARY; MOST_CANARY][..bytes.len()] {
                let first = bytes.iter().position(|&byte| byte != CANARY).unwrap_or(0);
                return Err(block.damage(harm, canary.start + first, true));
            }
        }
        Ok(())
    }

    fn canaries(&self, slot: Slot, block: &Block) -> [Range<usize>; 2] {
        let room = self.accessible(slot, block);
        [room.start.max(block.start - MOST_CANARY)..block.start, block.end()..room.end.min(block.end() + MOST_CANARY)]
    }

    fn accessible(&self, slot: Slot, block: &Block) -> Range<usize> {
        let start = self.address_of(slot);
        if slot.is_paged() {
            start + self.page..start + self.page + (block.size as usize).max(1).next_multiple_of(self.page)
        } else {
            start..start + slot_size(slot.class as usize)
        }
    }

    fn address_of(&self, Slot { class, index }: Slot) -> usize {
        self.base + class as usize * REGION + index as usize * slot_size(class as usize)
    }

    pub fn record(&self, slot: Slot) -> Block {
        // SAFETY: each class has a record for every slot of its region, and zeros are a valid record.
        unsafe { *(self.classes[slot.class as usize].records as *const Block).add(slot.index as usize) }
    }

    fn record_mut(&mut self, slot: Slot) -> &mut Block {
        // SAFETY: as above, and records are reached only through the arena.
        unsafe { &mut *(self.classes[slot.class as usize].records as *mut Block).add(slot.index as usize) }
    }

    fn open(&self, pages: Range<usize>) -> io::Result<()> {
        // SAFETY: the pages are this arena's, and only gain permissions.
        match unsafe { libc::mprotect(pages.start as _, pages.len(), libc::PROT_READ | libc::PROT_WRITE) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: the reservation is this arena's, and its blocks end with it.
        unsafe { libc::munmap(self.base as _, self.end - self.base) };
    }
}

/// Maps inaccessible pages.
///
/// # Safety
/// With `MAP_FIXED`, nothing may still need the pages that are there.
unsafe fn map(address: usize, length: usize, flags: i32) -> io::Result<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the caller answers for what is replaced.
    match unsafe { libc::mmap(address as _, length, libc::PROT_NONE, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        mapped => Ok(mapped as usize),
    }
}
