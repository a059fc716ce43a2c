//! What a JavaScript stack says of who is calling: the user's own code, or only packages.

use crate::protocol::JsFrame;

#[derive(Clone, Default)]
pub struct Route {
    /// The files of packages that lie inside the user's innermost frame, innermost first.
    through: Vec<String>,
    pub is_own: bool,
}

impl Route {
    pub fn of(frames: &[JsFrame]) -> Self {
        let is_runtime = |file: &str| file.is_empty() || file.starts_with("node:") || file.starts_with("isomatrix:");
        let files: Vec<_> = frames.iter().map(|frame| &frame.file).filter(|file| !is_runtime(file)).collect();
        let own = files.iter().position(|file| !file.contains("/node_modules/"));
        let mut through: Vec<_> = files[..own.unwrap_or(files.len())].iter().map(|&file| file.clone()).collect();
        through.dedup();
        Self { through, is_own: own.is_some() }
    }

    /// Whether the user is calling a package, which may go on in a later callback.
    pub fn enters_package(&self) -> bool {
        self.is_own && !self.through.is_empty()
    }

    /// Whether this is a package going on with what the user asked of it in `earlier`.
    pub fn continues(&self, earlier: &Self) -> bool {
        !self.is_own && self.through.iter().any(|file| earlier.through.contains(file))
    }
}
