fn main() {
    // `now` binds the watcher's own calls to Node's real functions, before it redirects them for others.
    // `nodelete` keeps it loaded for the addons that are bound to it.
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,now,-z,nodelete");
    }
}
