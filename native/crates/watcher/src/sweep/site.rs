//! Finds the site of a call.

use std::sync::OnceLock;

use crate::call::Call;
use crate::place::{self, Library};
use crate::protocol::{Event, Site, Visit};
use crate::{log, node};

/// One frame is too few, since wrappers such as node-addon-api make all of an addon's calls from a few places.
pub const FRAMES: usize = 3;
/// How far to look for the addon's outermost frame.
const DEPTH: usize = 64;

impl Site {
    /// The site of the call in progress. None if the addon's function ended with the call, and so cannot act on it.
    pub fn here(stage: &str, call: &Call) -> Option<Self> {
        let library = Library::containing(call.caller).filter(|library| !is_node(library))?;
        let addresses = place::return_addresses(DEPTH);
        let own = addresses.iter().take_while(|address| library.range.contains(address)).count();
        // A library without unwind tables gives no frames.
        let frames = if own == 0 { &[call.caller] } else { &addresses[..own.min(FRAMES)] };
        let offsets: Vec<_> = frames.iter().map(|address| format!("{:x}", address - library.range.start)).collect();
        let file = library.path.rsplit('/').next().unwrap_or_default();
        let name = call.function.name;
        Some(Self {
            id: format!("{stage} {name} {file}+{}", offsets.join(",")),
            entry: addresses.get(own).copied().unwrap_or(0),
            name,
            stage: stage.into(),
            frames: frames.iter().map(|address| library.place(*address)).collect(),
        })
    }

    pub fn write(&self, event: &'static str, worker: u32) {
        log::write(Event::Sweep(Visit { event, worker, site: self.clone() }));
    }
}

fn is_node(library: &Library) -> bool {
    static NODE: OnceLock<Option<Library>> = OnceLock::new();
    NODE.get_or_init(|| Library::containing(node::napi_get_global as *const () as usize)).as_ref() == Some(library)
}
