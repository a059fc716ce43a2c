fn main() {
    napi_build::setup();
    println!("cargo::rerun-if-changed=src/region.cc");
    cc::Build::new().cpp(true).std("c++17").file("src/region.cc").compile("region");
    println!("cargo::rustc-link-lib=tbb");
}
