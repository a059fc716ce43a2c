fn main() {
    // With lazy binding, the dynamic linker could be entered from within malloc.
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,now,-z,nodelete");
    }
}
