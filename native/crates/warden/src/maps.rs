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
    Ok(String::from_utf8_lossy(&fs::read(format!("/proc/{tid}/maps"))?).lines().filter_map(parse).collect())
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
