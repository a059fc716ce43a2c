//! The warden stands between the runner and one cell at a time. It starts the cell, traces every thread of it from
//! outside, keeps its output, takes its stacks and ends it. It decides nothing: the runner does.
//!
//! With no arguments it serves the runner, as `protocol.rs` sets out. Two commands read a binary instead, and print
//! JSON: `inspect FILE [OFFSET...]` for its flags and symbols, and `lines FILE [ADDRESS...]` for source lines.
//! `try-overlay JSON` succeeds if a cell could be given that overlay.

mod addons;
mod attached;
mod binary;
mod conflict;
mod crash_stack;
mod inherit;
mod inject;
mod launch;
mod lines;
mod maps;
mod musl;
mod output;
mod printed;
mod processor;
mod procfs;
mod protocol;
mod ptrace;
mod quit;
mod resources;
mod serve;
mod snapshot;
mod stack;
mod tracer;
mod trial;
mod variable;
mod view;

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Err(error) = run(&arguments) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &[String]) -> io::Result<()> {
    match arguments {
        [] => serve::serve(),
        [command, file, offsets @ ..] if command == "inspect" => print(&[binary::inspect(file, &numbers(offsets)?)?]),
        [command, file, addresses @ ..] if command == "lines" => print(&[lines::look_up(file, &numbers(addresses)?)?]),
        [command, overlay] if command == "try-overlay" => view::enter(&serde_json::from_str(overlay)?),
        _ => Err(io::Error::other(
            "usage: isomatrix-warden [inspect FILE [OFFSET...] | lines FILE [ADDRESS...] | try-overlay JSON]",
        )),
    }
}

fn numbers(words: &[String]) -> io::Result<Vec<u64>> {
    words.iter().map(|word| word.parse().map_err(|_| io::Error::other(format!("not a number: {word}")))).collect()
}

/// Prints each value as a line of JSON, all in one write.
fn print(values: &[impl Serialize]) -> io::Result<()> {
    let mut text = Vec::new();
    for value in values {
        serde_json::to_writer(&mut text, value)?;
        text.push(b'\n');
    }
    io::stdout().write_all(&text)
}
