//! Puts the bytes of Buffers and ArrayBuffers in the arena, by replacing the two functions with which V8's default
//! allocator makes them. It frees them with `free`, which needs no change.

use crate::elf::Object;
use crate::node::{self, Api, Env};
use crate::{guard, next::CALLOC};

/// Their places in the table of virtual functions, after the two destructors.
const ALLOCATE: [usize; 2] = [2, 3];

pub fn start(api: &Api, env: Env) -> Result<(), String> {
    let make =
        node::find(c"_ZN2v811ArrayBuffer9Allocator19NewDefaultAllocatorEv").ok_or("V8 has no default allocator")?;
    // SAFETY: the function takes nothing, and returns an object that starts with the address of its table.
    let table = unsafe { *std::mem::transmute::<usize, extern "C" fn() -> *const usize>(make)() };
    let runtime = Object::containing(table).ok_or("V8's allocator is in no library")?;
    // With V8's sandbox, Buffers must lie in its own memory, and are not given to `free`.
    if node::find(c"_ZN2v82V821GetSandboxSizeInBytesEv").is_some() {
        return Err("V8 was built with its sandbox".into());
    }
    for place in ALLOCATE {
        // SAFETY: the word holds a function that takes a length and returns memory for `free`, as `allocate` does.
        unsafe { runtime.patch(table + 8 * place, allocate as *const () as usize) }
            .map_err(|error| error.to_string())?;
    }
    let (mut address, mut value) = (0, 0);
    // SAFETY: `env` is that of the load in progress.
    unsafe { (api.create_arraybuffer)(env, 128, &mut address, &mut value) };
    if guard::owns(address) { Ok(()) } else { Err("Node does not use V8's default allocator".into()) }
}

extern "C" fn allocate(_allocator: usize, length: usize) -> usize {
    // SAFETY: any length may be asked for.
    guard::allocate_buffer(length).unwrap_or_else(|| unsafe { CALLOC.call(length, 1, 0) })
}
