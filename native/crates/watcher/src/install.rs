//! Redirects Node-API by rewriting Node's own symbol table in memory. Every way in which a later addon finds a function
//! reads that table: lazy and eager binding, and `dlsym`.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use crate::api::{Api, FUNCTIONS, Function, Role};
use crate::dispatch::{FUNCTION_STUBS, REAL, Real};
use crate::{callbacks, elf::Object, fork, hooks, log, node, place, processor, protocol::Event, recorder};

/// Set once all of Node-API is redirected, and not only what the recorder needs.
static WHOLE: OnceLock<Result<(), String>> = OnceLock::new();

/// Words of Node's, each with its new value.
type Patches = Vec<(usize, usize)>;

/// The recorder alone may be installed first, and the rest later.
pub fn once(is_whole: bool) -> Result<(), String> {
    static FOR_RECORDER: OnceLock<Result<(Object, Patches), String>> = OnceLock::new();
    let (node, rest) = FOR_RECORDER.get_or_init(install_for_recorder).as_ref()?;
    if !is_whole {
        return Ok(());
    }
    let install = || {
        log::open();
        hooks::installing();
        apply(node, rest).inspect(|()| log::write(Event::Installed))
    };
    WHOLE.get_or_init(install).clone()
}

/// Gives Node, and the patches that are left to make.
fn install_for_recorder() -> Result<(Object, Patches), String> {
    fork::guard_locks()?;
    // Its first use takes a lock of its own, which no fork must find held.
    place::is_own(0);
    let node = Object::containing(node::napi_throw_error as *const () as usize).ok_or("Node-API is in no library")?;
    let mut real = Vec::new();
    let (mut patches, mut rest) = (Vec::new(), Vec::new());
    for (name, symbol) in node.symbols(b"n") {
        let Some(name) = name.to_str().ok().filter(|name| name.starts_with("napi_") || name.starts_with("node_api_"))
        else {
            continue;
        };
        // SAFETY: the symbol is in Node's table, which stays mapped.
        let (entry, value) = unsafe { (*symbol, &raw mut (*symbol).st_value) };
        const STT_FUNC: u8 = 2;
        if entry.st_shndx != 0 && entry.st_info & 0xf == STT_FUNC {
            let function = describe(name);
            let list = if recorder::NEEDS.contains(&function.api) { &mut patches } else { &mut rest };
            list.push((value as usize, processor::stub(real.len()).wrapping_sub(node.bias)));
            real.push(Real::new(function, node.bias + entry.st_value as usize));
        }
    }
    if real.is_empty() || real.len() > FUNCTION_STUBS {
        return Err(format!("the runtime exports {} Node-API functions", real.len()));
    }
    let lookups = node.imports_of(&[c"dlsym"]);
    if lookups.is_empty() {
        return Err("the runtime does not find addons' entry points with dlsym".into());
    }
    patches.extend(lookups.into_iter().map(|(word, _)| (word, find_symbol as *const () as usize)));
    REAL.get_or_init(|| real);
    apply(&node, &patches)?;
    Ok((node, rest))
}

fn apply(node: &Object, patches: &Patches) -> Result<(), String> {
    for &(address, value) in patches {
        // SAFETY: each word holds a function's address, and gets that of one which does the same.
        unsafe { node.patch(address, value) }.map_err(|error| format!("its symbols cannot be rewritten: {error}"))?;
    }
    Ok(())
}

/// A function that is experimental, or newer than the headers, is seen too. Nothing is known of its parameters.
fn describe(name: &'static str) -> Function {
    let unlisted = Function { api: Api::Unlisted, name, parameters: &[], has_status: true };
    FUNCTIONS.iter().find(|function| function.name == name).copied().unwrap_or(unlisted)
}

/// Stands in for `dlsym` in Node alone, to see each addon's entry point and the new environment that it is given.
unsafe extern "C" fn find_symbol(library: *mut c_void, name: *const c_char) -> usize {
    // SAFETY: these are the arguments that Node meant for `dlsym`, so the name is a C string.
    let (address, name) = unsafe { (libc::dlsym(library, name) as usize, CStr::from_ptr(name)) };
    if name != c"napi_register_module_v1" || place::is_own(address) {
        return address;
    }
    Object::containing(address).inspect(recorder::watch);
    if WHOLE.get().is_some() { callbacks::stub_for(Role::Init, address) } else { address }
}
