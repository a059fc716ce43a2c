//! Gives Node a stub in place of each callback of an addon. One function in one role always gets the same stub, so
//! `napi_remove_env_cleanup_hook` still finds its hook, and nothing is allocated for an object with a finalizer.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

use crate::api::{Api, Function, Parameter, Role};
use crate::call::MAX_ARGUMENTS;
use crate::dispatch::FUNCTION_STUBS;
use crate::{log, processor};

pub const CAPACITY: usize = 8192;
const ROLES: [Role; 7] = {
    use Role::*;
    [Init, Finalizer, CleanupHook, AsyncCleanupHook, Execute, Complete, CallJs]
};
const ROLE_BITS: u32 = 3;

/// A hash table that only grows. Each entry is an address and a role, or 0.
static SLOTS: [AtomicUsize; CAPACITY] = [const { AtomicUsize::new(0) }; CAPACITY];
static OVERFLOWED: AtomicBool = AtomicBool::new(false);

/// Whether some callbacks, and so perhaps some environments, have gone unseen.
pub fn overflowed() -> bool {
    OVERFLOWED.load(Relaxed)
}

pub(crate) fn in_slot(slot: usize) -> (Role, usize) {
    let entry = SLOTS[slot].load(Acquire);
    (ROLES[entry & ((1 << ROLE_BITS) - 1)], entry >> ROLE_BITS)
}

pub(crate) fn stub_for(role: Role, address: usize) -> usize {
    if address == 0 {
        return 0;
    }
    let entry = address << ROLE_BITS | role as usize;
    let start = entry.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    for slot in (start..start + CAPACITY).map(|index| index % CAPACITY) {
        let found = match SLOTS[slot].load(Acquire) {
            0 => SLOTS[slot].compare_exchange(0, entry, AcqRel, Acquire).err().unwrap_or(entry),
            found => found,
        };
        if found == entry {
            return processor::stub(FUNCTION_STUBS + slot);
        }
    }
    if !OVERFLOWED.swap(true, Relaxed) {
        log::notice(&format!("Node-API was checked only until addons had registered {CAPACITY} different callbacks."));
    }
    address
}

pub(crate) fn are_given_to(function: &Function) -> bool {
    function.api == Api::napi_module_register
        || function.parameters.iter().any(|parameter| matches!(parameter, Parameter::Callback(_)))
}

/// Replaces the callbacks among a call's arguments.
pub(crate) fn redirect(function: &Function, mut arguments: [usize; MAX_ARGUMENTS]) -> [usize; MAX_ARGUMENTS] {
    for (parameter, argument) in function.parameters.iter().zip(arguments.iter_mut()) {
        if let Parameter::Callback(role) = *parameter {
            *argument = stub_for(role, *argument);
        }
    }
    if function.api == Api::napi_module_register {
        // SAFETY: the argument points to a `napi_module`, which is nine words long.
        let mut module = unsafe { *(arguments[0] as *const [usize; 9]) };
        const REGISTER_FUNCTION: usize = 2;
        module[REGISTER_FUNCTION] = stub_for(Role::Init, module[REGISTER_FUNCTION]);
        // Node keeps the pointer for later loads, and never says when it is done with it.
        arguments[0] = Box::into_raw(Box::new(module)) as usize;
    }
    arguments
}
