//! Everything but values that addons have been given, by address. A new thing replaces an old one at the same address.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::environments::Environment;
use super::thread::Step;
use crate::{api::Kind, fork::Guards, log};

const SHARDS: usize = 64;
/// As many as a `HashMap` of 2,048 buckets holds.
const MOST_IN_SHARD: usize = 1792;

#[derive(Clone)]
pub struct Entry {
    pub owner: Arc<Environment>,
    pub made: Step,
    /// The call that deleted it, or that gave up the last hold on a thread-safe function.
    pub ended: Option<Step>,
    /// For a thread-safe function: how many holds are left, and a number that no other one has.
    pub holds: usize,
    pub serial: usize,
    /// If its own thread gave up the last hold: how many finalizers that thread had run by then.
    pub finalized_before: Option<u32>,
}

impl Entry {
    pub fn is_alive(&self) -> bool {
        self.ended.is_none() && !self.owner.is_gone()
    }
}

type Shard = HashMap<(usize, Kind), Entry, BuildHasherDefault<AddressHasher>>;

static TABLE: [Mutex<Shard>; SHARDS] = [const { Mutex::new(HashMap::with_hasher(BuildHasherDefault::new())) }; SHARDS];

pub fn insert(kind: Kind, address: usize, entry: Entry) {
    let mut shard = shard_of(address);
    if shard.len() >= MOST_IN_SHARD {
        make_room(&mut shard);
    }
    shard.insert((address, kind), entry);
}

/// Runs `visit` on an entry, if there is one. The table is locked meanwhile.
pub fn with<T>(kind: Kind, address: usize, visit: impl FnOnce(&mut Entry) -> T) -> Option<T> {
    shard_of(address).get_mut(&(address, kind)).map(visit)
}

/// Forgets what has ended. If that frees too little, it forgets all but the environments, and says so.
fn make_room(shard: &mut Shard) {
    static SAID: AtomicBool = AtomicBool::new(false);
    shard.retain(|_, entry| entry.is_alive());
    if shard.len() > MOST_IN_SHARD * 7 / 8 {
        shard.retain(|(_, kind), _| *kind == Kind::Env);
        if !SAID.swap(true, Relaxed) {
            log::notice("Addons held about 100,000 references or more at once, so the use of some was not checked.");
        }
    }
}

pub fn forking(guards: &mut Guards) {
    guards.push(Box::new(TABLE.each_ref().map(Mutex::lock)));
}

fn shard_of(address: usize) -> MutexGuard<'static, Shard> {
    TABLE[(spread(address) >> 40) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
}

fn spread(address: usize) -> u64 {
    (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The default hasher would cost as much as all the rest of a call's checks.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write_usize(&mut self, address: usize) {
        self.0 ^= spread(address);
    }
    fn write(&mut self, _: &[u8]) {}
    fn finish(&self) -> u64 {
        self.0 ^ (self.0 >> 24)
    }
}
