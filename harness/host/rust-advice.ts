/** The Rust that builds the native parts, for advice. A test holds the number to `rust-version` in native/Cargo.toml. */
export const NEEDED_RUST = 'Rust 1.88 or later (https://rustup.rs)'

export const BUILD_ADVICE = `To build it here, install ${NEEDED_RUST}, then install isomatrix again from git, or run \`npm run setup\` in a clone.`
