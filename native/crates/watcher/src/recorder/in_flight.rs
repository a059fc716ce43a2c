//! The async calls that have begun and not yet finished, by key. Nothing here locks or allocates.
//!
//! Most programs have few at once. Those fit in a table that is small enough to stay in the processor's cache, and the
//! large one is read only while it holds any.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::*};

use super::origins::Origin;

/// The slots that a key may lie in.
const REACH: usize = 4;
const FAR_REACH: usize = 8;
const NEAR_ROWS: usize = 32;
const FAR_SLOTS: usize = 1 << 14;

/// It is free if its key is 0.
pub struct Slot {
    key: AtomicUsize,
    origin: AtomicU32,
}

/// One cache line.
#[repr(align(64))]
struct Row([Slot; REACH]);

const fn free() -> Slot {
    Slot { key: AtomicUsize::new(0), origin: AtomicU32::new(0) }
}

static NEAR: [Row; NEAR_ROWS] = [const { Row([const { free() }; REACH]) }; NEAR_ROWS];
static FAR: [Slot; FAR_SLOTS + FAR_REACH] = [const { free() }; FAR_SLOTS + FAR_REACH];
static IN_FAR: AtomicUsize = AtomicUsize::new(0);

fn near(key: usize) -> &'static [Slot; REACH] {
    &NEAR[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % NEAR_ROWS].0
}

/// Addresses that are close get numbers that are close.
pub fn hash(address: usize) -> usize {
    (address >> 5) + (address >> 19)
}

fn far(key: usize) -> &'static [Slot] {
    &FAR[hash(key) % FAR_SLOTS..][..FAR_REACH]
}

/// False if there is no room.
#[inline]
pub fn add(key: usize, origin: Origin) -> bool {
    let claim =
        |slot: &&Slot| slot.key.load(Relaxed) == 0 && slot.key.compare_exchange(0, key, Acquire, Relaxed).is_ok();
    let claim_far = || far(key).iter().find(claim).inspect(|_| _ = IN_FAR.fetch_add(1, Relaxed));
    near(key).iter().find(claim).or_else(claim_far).inspect(|slot| slot.origin.store(origin, Relaxed)).is_some()
}

#[inline]
pub fn holding(key: usize) -> impl Iterator<Item = &'static Slot> {
    let beyond = if IN_FAR.load(Relaxed) == 0 { &[] } else { far(key) };
    near(key).iter().chain(beyond).filter(move |slot| key != 0 && slot.key.load(Relaxed) == key)
}

impl Slot {
    pub fn origin(&self) -> Origin {
        self.origin.load(Relaxed)
    }

    /// Gives the origin that it held.
    #[inline]
    pub fn release(&self) -> Origin {
        let origin = self.origin();
        self.key.store(0, Release);
        if FAR.as_ptr_range().contains(&&raw const *self) {
            IN_FAR.fetch_sub(1, Relaxed);
        }
        origin
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_found_in_both_tables_until_they_are_released() {
        let calls = || (1..=2000).map(|number: Origin| (0x5000_0000 + 48 * number as usize, number));
        assert!(calls().all(|(key, origin)| add(key, origin)));
        assert!(IN_FAR.load(Relaxed) >= 2000 - NEAR_ROWS * REACH);
        for (key, origin) in calls() {
            assert_eq!(holding(key).map(Slot::release).collect::<Vec<_>>(), [origin]);
            assert!(holding(key).next().is_none());
        }
        assert_eq!(IN_FAR.load(Relaxed), 0);
    }
}
