//! Gives a process its own view of some folders, at their own paths. What it writes there goes to a scratch folder.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};

use crate::protocol::Overlay;

const NONE: Option<&str> = None;

/// Applies to the calling process, which must have one thread, and to its descendants. The mounts end with the last.
pub fn enter(overlay: &Overlay) -> io::Result<()> {
    let is_root = leave_namespace()?;
    // Otherwise our mounts would show in the namespace that we came from.
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)?;
    let shared = overlay.shared.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
    let scratch = File::open(&overlay.scratch)?;
    for (index, folder) in overlay.folders.iter().enumerate() {
        cover(folder, &Path::new(&path_of(&scratch)).join(index.to_string()), is_root)?;
    }
    for (path, real) in overlay.shared.iter().zip(&shared) {
        mount(Some(path_of(real).as_str()), path.as_str(), NONE, MsFlags::MS_BIND, NONE)?;
    }
    Ok(())
}

/// Where to read a file that a thread has. One that its cell built or replaced exists only in the cell's view.
pub fn as_seen_by(tid: i32, path: &str) -> String {
    let viewed = format!("/proc/{tid}/root{path}");
    let modified = |path: &str| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    if modified(&viewed).is_some_and(|time| Some(time) != modified(path)) { viewed } else { path.to_owned() }
}

/// Says whether we are root. Anyone else may mount only in a user namespace, where they keep their own ids.
fn leave_namespace() -> io::Result<bool> {
    // SAFETY: neither takes an argument or can fail.
    let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
    if user == 0 {
        unshare(CloneFlags::CLONE_NEWNS)?;
        return Ok(true);
    }
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    Ok(false)
}

fn cover(folder: &str, scratch: &Path, is_root: bool) -> io::Result<()> {
    let (written, work) = (scratch.join("written"), scratch.join("work"));
    fs::create_dir_all(&written)?;
    fs::create_dir_all(&work)?;
    let real = File::open(folder)?;
    // The top of an overlay shows the owner and mode of its upper folder. This fails for an owner that a user
    // namespace cannot name, whose files could not be written through the overlay either.
    let metadata = real.metadata()?;
    chown(&written, Some(metadata.uid()), Some(metadata.gid()))?;
    fs::set_permissions(&written, metadata.permissions())?;
    // Without `volatile`, the end of each cell would flush the whole disk. Only root may have folders renamed.
    let options = format!(
        "lowerdir={},upperdir={},workdir={},volatile,{}",
        path_of(&real),
        written.display(),
        work.display(),
        if is_root { "redirect_dir=on" } else { "userxattr" },
    );
    mount(Some("overlay"), folder, Some("overlay"), MsFlags::empty(), Some(options.as_str()))?;
    // The kernel makes this with no permissions, and it has to be removed later. It lacks it if it mounted read-only.
    fs::set_permissions(work.join("work"), Permissions::from_mode(0o700))
}

/// A path that needs no escaping among mount options, and that no later mount hides.
fn path_of(folder: &File) -> String {
    format!("/proc/self/fd/{}", folder.as_raw_fd())
}
