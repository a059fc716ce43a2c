//! Finds the blocks and handles that something may still point to. Any word of the process's private, writable memory
//! counts as a pointer, even into the middle of a block, so a doubt never makes a leak.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{io, ops::Range, slice};

use crate::arena::{Arena, Slot, State};
use crate::leaks::Thing;
use crate::protocol::Leaked;
use crate::stacks::Quick;

/// Node links its handles to each other, within their first bytes. Those pointers are not the addon's.
const LINKS: usize = 32;
const CHUNK_PAGES: usize = 64;

struct Search<'a> {
    arena: &'a Arena,
    /// Inverted, and sorted.
    handles: Vec<usize>,
    /// V8 points to a weak reference too, just before this function of Node's.
    on_collected: usize,
    /// The handles that Node keeps in a table, and to which no pointer has been seen yet.
    listed: HashSet<usize, Quick>,
    reached: HashSet<Thing, Quick>,
    unread: Vec<Slot>,
    /// Other threads may unmap memory meanwhile, so it is read through the kernel.
    memory: File,
    pages: File,
    words: Vec<usize>,
}

static ON_COLLECTED: AtomicUsize = AtomicUsize::new(0);
/// Node 22 has a table of all async work, by address.
static LISTS_WORK: AtomicBool = AtomicBool::new(false);

pub fn start() {
    let name = c"_ZN6v8impl9Reference12WeakCallbackERKN2v816WeakCallbackInfoIS0_EE";
    ON_COLLECTED.store(crate::look_up(name), Relaxed);
    let name = c"_ZZN4node11Environment28GetAsyncResourceContextFrameEmE20error_and_abort_args";
    LISTS_WORK.store(crate::look_up(name) != 0, Relaxed);
}

pub fn search(arena: &Arena, all: &[(usize, Leaked)]) -> io::Result<HashSet<Thing, Quick>> {
    let is_listed = |what| what == Leaked::AsyncWork && LISTS_WORK.load(Relaxed);
    let listed = all.iter().filter(|&&(_, what)| is_listed(what)).map(|&(handle, _)| handle).collect();
    let mut handles: Vec<usize> = all.iter().map(|&(handle, _)| handle).collect();
    handles.sort_unstable();
    let (memory, pages) = (File::open("/proc/self/mem")?, File::open("/proc/self/pagemap")?);
    let mut search = Search {
        arena,
        handles,
        listed,
        on_collected: ON_COLLECTED.load(Relaxed),
        reached: HashSet::default(),
        unread: Vec::new(),
        memory,
        pages,
        words: Vec::new(),
    };
    let own = arena.reservation();
    for line in String::from_utf8_lossy(&fs::read("/proc/self/maps")?).lines() {
        let Some(range) = private_and_writable(line) else { continue };
        // The kernel joins neighbouring mappings.
        search.read(range.start..range.end.min(own.start))?;
        search.read(range.start.max(own.end)..range.end)?;
    }
    while let Some(block) = search.unread.pop().map(|slot| arena.record(slot)) {
        if block.size >= 1 << 16 {
            search.read(block.start..block.end())?;
        } else {
            // SAFETY: the block is live and aligned, and cannot be freed while the arena is borrowed.
            search.follow(block.start, unsafe { slice::from_raw_parts(block.start as _, block.size as usize / 8) });
        }
    }
    Ok(search.reached)
}

fn private_and_writable(line: &str) -> Option<Range<usize>> {
    let (range, rest) = line.split_once(' ')?;
    let (start, end) = range.split_once('-')?;
    let address = |text| usize::from_str_radix(text, 16).ok();
    matches!(rest.as_bytes(), [b'r', b'w', _, b'p', ..]).then_some(address(start)?..address(end)?)
}

impl Search<'_> {
    /// Reads only the pages that are in memory or in swap. The rest have never been written.
    fn read(&mut self, range: Range<usize>) -> io::Result<()> {
        const PRESENT_OR_SWAPPED: u8 = 0b1100_0000;
        // SAFETY: `sysconf` only reads.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let mut words = std::mem::take(&mut self.words);
        words.resize(CHUNK_PAGES * page / 8, 0);
        for first in (range.start / page..range.end.div_ceil(page)).step_by(CHUNK_PAGES) {
            let mut entries = [0; 8 * CHUNK_PAGES];
            self.pages.read_at(&mut entries, 8 * first as u64)?;
            let is_used = |index: &usize| entries[8 * index + 7] & PRESENT_OR_SWAPPED != 0;
            let (Some(low), Some(high)) = ((0..CHUNK_PAGES).find(is_used), (0..CHUNK_PAGES).rfind(is_used)) else {
                continue;
            };
            let part = range.start.max((first + low) * page)..range.end.min((first + high + 1) * page);
            // SAFETY: the words are at least that many bytes, and any bytes make a word.
            let bytes = unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), part.len()) };
            let length = self.memory.read_at(bytes, part.start as u64).unwrap_or(0);
            self.follow(part.start, &words[..length / 8]);
            // A copy of Node's links must not be found later, as if it were the addon's.
            words[..length / 8].fill(0);
            std::hint::black_box(&mut words);
        }
        self.words = words;
        Ok(())
    }

    fn follow(&mut self, start: usize, words: &[usize]) {
        let blocks = self.arena.range();
        let handles = self.handles.last().zip(self.handles.first()).map(|(low, high)| !low..=!high);
        for (index, word) in words.iter().enumerate() {
            // Some libraries keep a tag in the bits that no address uses.
            let address = word & ((1 << 48) - 1);
            if blocks.contains(&address) {
                let found = self.arena.find(address).filter(|(_, block)| block.state == State::Live);
                self.unread.extend(found.map(|(slot, _)| slot).filter(|&slot| self.reached.insert(Thing::Block(slot))));
            } else if handles.as_ref().is_some_and(|all| all.contains(&address))
                && self.handles.binary_search(&!address).is_ok()
                && !self.is_link(start + 8 * index)
                && (self.on_collected == 0 || words.get(index + 1) != Some(&self.on_collected))
                && !self.listed.remove(&!address)
            {
                self.reached.insert(Thing::Handle(!address));
            }
        }
    }

    fn is_link(&self, place: usize) -> bool {
        let below = self.handles.get(self.handles.partition_point(|&handle| handle < !place));
        below.is_some_and(|handle| place - !handle < LINKS)
    }
}
