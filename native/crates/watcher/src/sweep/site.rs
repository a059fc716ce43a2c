//! A site is one call of Node-API, together with the addon's functions that led to it.

use std::sync::OnceLock;

use crate::call::Call;
use crate::place::{self, Library};
use crate::{log, node};

/// One frame is too few, since wrappers such as node-addon-api make all of an addon's calls from a few places.
pub const FRAMES: usize = 3;
/// How far to look for the addon's outermost frame.
const DEPTH: usize = 64;

pub struct Site {
    /// The stage, the function, the return offsets and the library's file name. It is the same in every process.
    pub id: String,
    /// Where the addon's outermost frame returns to, or 0 if that is not known.
    pub entry: usize,
    name: &'static str,
    stage: String,
    frames: String,
}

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
            frames: log::list(frames.iter().map(|address| library.describe(*address))),
        })
    }

    pub fn write(&self, event: &str, worker: u32) {
        let Self { id, entry, name, stage, frames } = self;
        let site = log::object(&[
            ("id", log::text(id)),
            ("stage", log::text(stage)),
            ("name", log::text(name)),
            ("frames", frames.clone()),
            ("entry", entry.to_string()),
        ]);
        log::write("sweep", &[("event", log::text(event)), ("worker", worker.to_string()), ("site", site)]);
    }
}

fn is_node(library: &Library) -> bool {
    static NODE: OnceLock<Option<Library>> = OnceLock::new();
    NODE.get_or_init(|| Library::containing(node::napi_get_global as *const () as usize)).as_ref() == Some(library)
}
