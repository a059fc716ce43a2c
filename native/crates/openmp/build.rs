fn main() {
    napi_build::setup();
    println!("cargo::rerun-if-changed=src/region.c");
    let mut build = cc::Build::new();
    build.file("src/region.c").flag("-fopenmp").compile("region");
    let runtime = if build.get_compiler().is_like_clang() { "omp" } else { "gomp" };
    println!("cargo::rustc-link-lib={runtime}");
}
