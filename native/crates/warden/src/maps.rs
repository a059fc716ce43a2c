//! A process's memory map.

use std::{fs, io, ops::Range};

pub struct Mapping {
    pub range: Range<u64>,
    pub executable: bool,
    pub offset: u64,
    /// A file's path, a name such as `[stack]`, or empty.
    pub path: String,
}

pub fn read(tid: i32) -> io::Result<Vec<Mapping>> {
    Ok(parse_all(&fs::read(format!("/proc/{tid}/maps"))?))
}

fn parse_all(bytes: &[u8]) -> Vec<Mapping> {
    String::from_utf8_lossy(bytes).lines().filter_map(parse).collect()
}

fn parse(line: &str) -> Option<Mapping> {
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    Some(Mapping {
        range: hex(start)?..hex(end)?,
        executable: fields.next()?.contains('x'),
        offset: hex(fields.next()?)?,
        path: fields.nth(2).unwrap_or_default().trim_start().to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_its_range_offset_and_whole_path() {
        let mapping = parse("7f00-7f80 r-xp 0001a000 08:01 42      /my  addons/a.node (deleted)").unwrap();
        assert_eq!((mapping.range, mapping.executable, mapping.offset), (0x7f00..0x7f80, true, 0x1a000));
        assert_eq!(mapping.path, "/my  addons/a.node (deleted)");
    }

    #[test]
    fn a_path_that_is_not_utf8_loses_no_mapping() {
        let mappings = parse_all(b"10-20 r--p 00000000 08:01 42 /caf\xe9\n20-30 rw-p 00000000 00:00 0 \n");
        let found: Vec<_> = mappings.iter().map(|mapping| (mapping.path.as_str(), mapping.executable)).collect();
        assert_eq!(found, [("/caf\u{fffd}", false), ("", false)]);
    }

    #[test]
    fn this_code_is_in_an_executable_mapping_of_this_program() {
        let address = (parse as *const ()).addr() as u64;
        let mappings = read(std::process::id() as i32).unwrap();
        let mapping = mappings.iter().find(|mapping| mapping.range.contains(&address)).unwrap();
        assert!(mapping.executable);
        assert_eq!(mapping.path, std::env::current_exe().unwrap().to_string_lossy());
    }
}
