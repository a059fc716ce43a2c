//! Seeded properties of the allocator, against a model, on real pages, threads and forks.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "../src/arena.rs"]
mod arena;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::{slice, thread};

use arena::{Arena, Harm, Origin, Placement, Step};

const SEEDS: std::ops::Range<u64> = 1..9;
const PLACEMENTS: [Placement; 3] = [Placement::Shared, Placement::GuardAfter, Placement::GuardBefore];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    /// Small sizes are as likely as large ones.
    fn size(&mut self, most_bits: usize) -> usize {
        let bits = self.below(most_bits + 1);
        self.below(1 << bits)
    }
}

fn bytes(address: usize, size: usize) -> &'static mut [u8] {
    // SAFETY: the tests pass only memory of an arena that lives on, and that no other thread uses.
    unsafe { slice::from_raw_parts_mut(address as *mut u8, size) }
}

fn allocate(arena: &mut Arena, size: usize, placement: Placement) -> usize {
    arena.allocate(size, 16, placement, Origin::default()).unwrap()
}

/// How a child process ends that does this: 0, an exit code, or minus a signal.
fn in_child(work: impl FnOnce() -> bool) -> i32 {
    // SAFETY: the child runs only `work`, and leaves without returning.
    unsafe {
        let (pid, mut status) = (libc::fork(), 0);
        if pid == 0 {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::_exit((!work()).into());
        }
        libc::waitpid(pid, &mut status, 0);
        if libc::WIFSIGNALED(status) { -libc::WTERMSIG(status) } else { libc::WEXITSTATUS(status) }
    }
}

fn faults_at(address: usize) -> bool {
    // SAFETY: only the child reads it, and is meant to die if it may not.
    in_child(|| unsafe { (address as *const u8).read_volatile() as u32 != 256 }) == -libc::SIGSEGV
}

/// Allocates, fills, checks and frees at random, as a correct program would.
fn use_correctly(arena: &Mutex<Arena>, seed: u64, steps: usize) {
    let (mut random, mut live) = (Random(seed), BTreeMap::<usize, (usize, u8)>::new());
    let free = |address, (size, fill): (usize, u8)| {
        assert!(*bytes(address, size) == *vec![fill; size], "seed {seed}: a block has changed");
        arena.lock().unwrap().free(address, Step::default()).unwrap();
    };
    for _ in 0..steps {
        if random.below(100) < live.len() {
            let address = *live.keys().nth(random.below(live.len())).unwrap();
            free(address, live.remove(&address).unwrap());
            continue;
        }
        let (size, alignment, placement) = (random.size(17), 1 << random.below(12), PLACEMENTS[random.below(3)]);
        let Some(address) = arena.lock().unwrap().allocate(size, alignment, placement, Origin::default()) else {
            assert!(size > arena::LARGEST_SHARED, "seed {seed}: only a large block may go without room");
            continue;
        };
        assert_eq!(address % alignment.max(16), 0);
        assert!(*bytes(address, size) == *vec![0; size], "seed {seed}: a new block is not zeroed");
        assert!(
            live.range(..address + size.max(1)).next_back().is_none_or(|(start, (size, _))| start + size <= address)
        );
        assert!(arena.lock().unwrap().check_use(address, size).is_ok());
        let fill = random.below(256) as u8;
        bytes(address, size).fill(fill);
        live.insert(address, (size, fill));
    }
    arena.lock().unwrap().check_all().unwrap();
    live.into_iter().for_each(|(address, block)| free(address, block));
}

#[test]
fn correct_use_is_never_damage_whether_or_not_pages_run_out() {
    for seed in SEEDS {
        let arena = Mutex::new(Arena::reserve(if seed % 2 == 0 { 10 } else { 1000 }).unwrap());
        use_correctly(&arena, seed, 2000);
        assert_eq!(arena.lock().unwrap().live().count(), 0);
    }
}

#[test]
fn threads_share_an_arena_and_a_fork_gets_its_own() {
    let arena = Mutex::new(Arena::reserve(200).unwrap());
    let kept = allocate(&mut arena.lock().unwrap(), 48, Placement::GuardAfter);
    thread::scope(|scope| {
        for seed in SEEDS.take(4) {
            let arena = &arena;
            scope.spawn(move || use_correctly(arena, seed, 2000));
        }
        for _ in 0..10 {
            // As the library's handlers of fork do, it holds the lock meanwhile.
            let mut held = arena.lock().unwrap();
            let ending = in_child(|| {
                let block = allocate(&mut held, 100, Placement::Shared);
                [block, kept].iter().all(|&one| held.free(one, Step::default()).is_ok()) && held.check_all().is_ok()
            });
            assert_eq!(ending, 0);
        }
    });
    assert_eq!(arena.lock().unwrap().live().map(|(_, block)| block.start).collect::<Vec<_>>(), [kept]);
}

#[test]
fn a_write_just_outside_a_block_faults_or_is_found() {
    for seed in SEEDS {
        let (mut random, mut arena) = (Random(seed), Arena::reserve(1000).unwrap());
        for placement in PLACEMENTS {
            let size = 1 + random.size(15);
            let start = allocate(&mut arena, size, placement);
            for (address, harm) in
                [(start + size + random.below(8), Harm::Overflow), (start - 1 - random.below(8), Harm::Underflow)]
            {
                assert_eq!(arena.check_use(address, 1).unwrap_err().harm, harm);
                if !faults_at(address) {
                    bytes(address, 1)[0] ^= 1;
                    let damage = arena.free(start, Step::default()).unwrap_err();
                    assert_eq!((damage.harm, damage.address, damage.is_late), (harm, Some(address), true));
                    assert!(arena.check_all().is_err());
                    bytes(address, 1)[0] ^= 1;
                }
            }
            assert!(placement != Placement::GuardAfter || faults_at(start + size + 15));
            assert!(placement != Placement::GuardBefore || faults_at(start - 1));
        }
    }
}

#[test]
fn a_freed_block_is_named_by_each_wrong_use() {
    for seed in SEEDS {
        let (mut random, mut arena) = (Random(seed), Arena::reserve(1000).unwrap());
        for placement in PLACEMENTS {
            let (size, freed) = (24 + random.size(15), Step { stack: 1 + random.below(1000) as u32, tid: 7 });
            let (start, inside) = (allocate(&mut arena, size, placement), 1 + random.below(size - 1));
            assert_eq!(arena.free(start + inside, freed).unwrap_err().harm, Harm::InvalidFree);
            arena.free(start, freed).unwrap();
            assert_ne!(allocate(&mut arena, size, placement), start);
            assert_eq!(arena.free(start, freed).unwrap_err().harm, Harm::DoubleFree);
            let poison = || usize::from_ne_bytes(bytes(start, 8).try_into().unwrap());
            let touched = if placement == Placement::Shared { poison() + random.below(4096) } else { start + inside };
            assert!(faults_at(touched));
            let damage = arena.check_use(touched, 1).unwrap_err();
            assert_eq!((damage.harm, damage.block.map(|block| block.freed)), (Harm::UseAfterFree, Some(freed)));
        }
    }
}

#[test]
fn a_write_to_a_freed_block_is_found_before_the_block_is_used_again() {
    let mut arena = Arena::reserve(0).unwrap();
    let start = allocate(&mut arena, 60_000, Placement::Shared);
    arena.free(start, Step::default()).unwrap();
    bytes(start + 1234, 1)[0] ^= 1;
    let damage = (0..1000).find_map(|_| {
        let other = allocate(&mut arena, 60_000, Placement::Shared);
        assert_ne!(other, start);
        arena.free(other, Step::default()).err()
    });
    assert_eq!(damage.map(|found| (found.harm, found.address)), Some((Harm::UseAfterFree, Some(start + 1234))));
}
