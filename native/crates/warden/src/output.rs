//! Keeps the head and the tail of an output stream, in bounded memory.

use std::io::{ErrorKind, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::protocol::KeptOutput;

pub struct Output {
    pipe: Option<PipeReader>,
    /// Bytes kept at each end.
    keep: usize,
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

impl Output {
    pub fn new(pipe: PipeReader, keep: usize) -> Self {
        // This cannot fail on an open pipe.
        let _ = fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK));
        Self { pipe: Some(pipe), keep, head: Vec::new(), tail: Vec::new(), total: 0 }
    }

    /// None once the stream has ended.
    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().map(AsFd::as_fd)
    }

    /// Reads what is waiting, up to the 1 MiB that a pipe can hold, so that a flood cannot starve the tracer.
    pub fn read(&mut self) {
        let mut chunk = [0; 1 << 16];
        for _ in 0..16 {
            match self.pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
                Some(Ok(length)) if length > 0 => self.add(&chunk[..length]),
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => return,
                _ => return self.pipe = None,
            }
        }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, tail) = bytes.split_at(bytes.len().min(self.keep - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        self.tail.drain(..self.tail.len().saturating_sub(self.keep));
    }

    pub fn kept(&self) -> KeptOutput {
        let cut = self.total - self.head.len() - self.tail.len();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        if cut == 0 {
            // Decoded whole, since a character may straddle the two parts.
            return KeptOutput { head: text(&[self.head.as_slice(), &self.tail].concat()), cut, tail: String::new() };
        }
        KeptOutput { head: text(&self.head), cut, tail: text(&self.tail) }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Write, pipe};

    use super::*;

    fn kept(keep: usize, writes: &[&str]) -> (String, usize, String) {
        let (reader, mut writer) = pipe().unwrap();
        let mut output = Output::new(reader, keep);
        for text in writes {
            writer.write_all(text.as_bytes()).unwrap();
            output.read();
        }
        let KeptOutput { head, cut, tail } = output.kept();
        (head, cut, tail)
    }

    #[test]
    fn long_output_keeps_its_ends_however_it_arrives() {
        for writes in [&["0123456789"][..], &["01", "2345", "6", "789"]] {
            assert_eq!(kept(3, writes), ("012".into(), 4, "789".into()));
        }
    }

    #[test]
    fn output_that_just_fits_is_whole_with_a_character_across_the_middle() {
        assert_eq!(kept(3, &["abécd"]), ("abécd".into(), 0, String::new()));
    }

    #[test]
    fn a_stream_is_watched_until_it_ends() {
        let (reader, writer) = pipe().unwrap();
        let mut output = Output::new(reader, 1);
        output.read();
        assert!(output.descriptor().is_some());
        drop(writer);
        output.read();
        assert!(output.descriptor().is_none());
    }
}
