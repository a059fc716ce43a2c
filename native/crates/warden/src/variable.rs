//! Keeps the runner's additions to the environment in every Node that a cell starts. A script such as
//! `NODE_OPTIONS=--experimental-vm-modules jest`, or a parent that gives its child an environment of its own, would
//! otherwise leave them out. A program that would refuse the runner's preloads starts without them.

use std::{fs, fs::File, os::unix::ffi::OsStrExt, os::unix::fs::FileExt};

use crate::{processor::Registers, protocol::Addition};

const WORD: usize = 8;
const NODE_OPTIONS: &str = "NODE_OPTIONS";

/// For a thread that is stopped just after its exec, before the program's first instruction.
pub fn restore(tid: i32, additions: &[Addition]) -> Option<()> {
    let program = fs::read_link(format!("/proc/{tid}/exe")).ok()?;
    let registers = Registers::read(tid)?;
    let memory = File::options().read(true).write(true).open(format!("/proc/{tid}/mem")).ok()?;
    let top = registers.stack_pointer();
    let mut stack = Vec::new();
    let mut chunk = [0; 1 << 14];
    while let Ok(length @ 1..) = memory.read_at(&mut chunk, top + stack.len() as u64) {
        stack.extend(&chunk[..length]);
        if length < chunk.len() {
            break;
        }
    }
    let start = Start::read(&stack, top)?;
    let environment = environment_for(program.as_os_str().as_bytes(), &start.arguments, &start.environment, additions)?;
    let (new_top, bytes) = start.with_environment(&environment, top)?;
    memory.write_all_at(&bytes, new_top).ok()?;
    registers.with_stack_pointer(new_top).write(tid);
    Some(())
}

/// The environment that a program is to have, if that is not the one that it was given.
fn environment_for(file: &[u8], arguments: &[&[u8]], given: &[&[u8]], additions: &[Addition]) -> Option<Vec<Vec<u8>>> {
    // Deno's npm package and its installer both give it this name.
    let is_deno = base_name(file) == b"deno";
    if !is_deno && !is_node(file) && !arguments.first().is_some_and(|name| is_node(name)) {
        return None;
    }
    let options = given.iter().find_map(|entry| value_of(entry, NODE_OPTIONS)).unwrap_or_default();
    let words = arguments.iter().copied().chain(options.split(|&byte| byte == b' '));
    // Both apply their permissions to a preload, which must not be granted more than the user gave.
    let refuses_preloads = is_deno || words.into_iter().any(is_permission_flag);

    let mut entries: Vec<Vec<u8>> = given.iter().map(|entry| entry.to_vec()).collect();
    for addition in additions {
        let index = entries.iter().position(|entry| value_of(entry, &addition.variable).is_some());
        let old = index.and_then(|index| value_of(&entries[index], &addition.variable));
        let is_wanted = !(refuses_preloads && addition.variable == NODE_OPTIONS);
        let entry = edited(old, addition, is_wanted).map(|value| [addition.variable.as_bytes(), b"=", &value].concat());
        match (index, entry) {
            (Some(index), Some(entry)) => entries[index] = entry,
            (Some(index), None) => drop(entries.remove(index)),
            (None, entry) => entries.extend(entry),
        }
    }
    (entries != given).then_some(entries)
}

/// A variable's value with an addition in its place, or without it. None if nothing is left.
fn edited(old: Option<&[u8]>, addition: &Addition, is_wanted: bool) -> Option<Vec<u8>> {
    let own = addition.value.as_bytes();
    let Some(separator) = addition.separator.as_ref().map(String::as_bytes) else {
        return Some(old.unwrap_or(own).to_vec());
    };
    let padded = [separator, old.unwrap_or_default(), separator].concat();
    let needle = [separator, own, separator].concat();
    let rest = match padded.windows(needle.len()).position(|part| part == needle) {
        Some(at) => [&padded[..at], &padded[at + needle.len() - separator.len()..]].concat(),
        None => padded,
    };
    let rest = rest.strip_prefix(separator).and_then(|rest| rest.strip_suffix(separator)).unwrap_or_default();
    let own = if is_wanted { own } else { &[] };
    let parts = if addition.is_last == Some(true) { [rest, own] } else { [own, rest] };
    let parts: Vec<&[u8]> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    (!parts.is_empty()).then(|| parts.join(separator))
}

fn value_of<'a>(entry: &'a [u8], variable: &str) -> Option<&'a [u8]> {
    entry.strip_prefix(variable.as_bytes())?.strip_prefix(b"=")
}

fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// Such as `node`, `nodejs` or `node-22`.
fn is_node(path: &[u8]) -> bool {
    let name = base_name(path);
    let version = name.strip_prefix(b"nodejs").or_else(|| name.strip_prefix(b"node"));
    version.is_some_and(|version| version.iter().all(|byte| byte.is_ascii_digit() || b"-.v".contains(byte)))
}

fn is_permission_flag(word: &[u8]) -> bool {
    let name = word.split(|&byte| byte == b'=').next().unwrap_or(word);
    matches!(name, b"--permission" | b"--experimental-permission" | b"--experimental_permission")
}

/// A new program's stack starts with `argc`, then `argv`, `envp` and the auxiliary vector, and their strings follow.
struct Start<'a> {
    arguments: Vec<&'a [u8]>,
    environment: Vec<&'a [u8]>,
    /// `argc` and `argv`, as they lie on the stack.
    before: &'a [u8],
    /// Where each string of `environment` is.
    addresses: Vec<u64>,
    auxiliary: &'a [u8],
}

impl<'a> Start<'a> {
    fn read(stack: &'a [u8], top: u64) -> Option<Self> {
        let word = |index: usize| Some(u64::from_ne_bytes(*stack.get(index.checked_mul(WORD)?..)?.first_chunk()?));
        let text = |index: usize| stack.get(word(index)?.checked_sub(top)? as usize..)?.split(|&byte| byte == 0).next();
        // Read as words of this size, a 32-bit program's `argc` is too large, and nothing is changed.
        let first = (word(0)? as usize).checked_add(2)?;
        let end = (first..).find(|&index| word(index).is_none_or(|pointer| pointer == 0))?;
        word(end)?;
        let last_pair = (end + 1..).step_by(2).find(|&index| word(index).is_none_or(|key| key == libc::AT_NULL))?;
        Some(Self {
            arguments: (1..first - 1).map(text).collect::<Option<_>>()?,
            environment: (first..end).map(text).collect::<Option<_>>()?,
            before: stack.get(..first * WORD)?,
            addresses: (first..end).map(word).collect::<Option<_>>()?,
            auxiliary: stack.get((end + 1) * WORD..(last_pair + 2) * WORD)?,
        })
    }

    /// Moves the vectors down, to make room for new strings. It gives the new top and what to write there.
    fn with_environment(&self, entries: &[Vec<u8>], top: u64) -> Option<(u64, Vec<u8>)> {
        let address_of = |entry: &[u8]| Some(self.addresses[self.environment.iter().position(|old| *old == entry)?]);
        let new_text: usize = entries.iter().filter(|new| address_of(new).is_none()).map(|new| new.len() + 1).sum();
        let new_pointers = entries.len().saturating_sub(self.environment.len());
        let new_top = top.checked_sub((new_text + new_pointers * WORD).next_multiple_of(16) as u64)?;
        let text_at = new_top + (self.before.len() + (entries.len() + 1) * WORD + self.auxiliary.len()) as u64;
        let (mut bytes, mut text) = (self.before.to_vec(), Vec::new());
        for entry in entries {
            let address = address_of(entry).unwrap_or_else(|| {
                let address = text_at + text.len() as u64;
                text.extend(entry.iter().chain(b"\0"));
                address
            });
            bytes.extend(address.to_ne_bytes());
        }
        Some((new_top, [&bytes, &[0; WORD][..], self.auxiliary, &text].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `command` and `given` are lists, with `|` between their items.
    fn environment(command: &str, given: &str) -> Option<String> {
        let addition = |variable: &str, value: &str, separator: Option<&str>| Addition {
            variable: variable.into(),
            value: value.into(),
            separator: separator.map(Into::into),
            is_last: None,
        };
        let additions = [
            addition(NODE_OPTIONS, "-b", Some(" ")),
            addition(NODE_OPTIONS, "-a", Some(" ")),
            addition("N", "1", None),
        ];
        let [arguments, given] = [command, given].map(|list| list.split('|').map(str::as_bytes).collect::<Vec<_>>());
        let entries = environment_for(arguments[0], &arguments, &given, &additions)?;
        Some(String::from_utf8(entries.join(&b'|')).unwrap())
    }

    #[test]
    fn node_gets_each_addition_once_and_in_order() {
        assert_eq!(environment("/bin/node", "X=1").unwrap(), "X=1|NODE_OPTIONS=-a -b|N=1");
        assert_eq!(environment("node-22", "NODE_OPTIONS=-ab -a|N=2").unwrap(), "NODE_OPTIONS=-a -b -ab|N=2");
        assert_eq!(environment("node", "NODE_OPTIONS=-a -b -c|N=1"), None);
    }

    #[test]
    fn other_programs_are_left_alone() {
        assert_eq!(environment("nodemon", "X=1"), None);
    }

    #[test]
    fn a_program_with_permissions_loses_the_preloads() {
        assert_eq!(environment("deno", "NODE_OPTIONS=-a -b|N=1").unwrap(), "N=1");
        assert_eq!(environment("node|--permission", "NODE_OPTIONS=-a -b -c|N=1").unwrap(), "NODE_OPTIONS=-c|N=1");
        assert_eq!(environment("node", "NODE_OPTIONS=--permission|N=1"), None);
    }
}
