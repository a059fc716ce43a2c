//! Keeps the head and the tail of an output stream, in bounded memory.

use std::io::{ErrorKind, PipeReader, Read};
use std::os::fd::{AsRawFd, RawFd};

use serde_json::{Value, json};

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
        // SAFETY: the descriptor is open, and only this end of the pipe is changed.
        unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
        Self { pipe: Some(pipe), keep, head: Vec::new(), tail: Vec::new(), total: 0 }
    }

    pub fn descriptor(&self) -> RawFd {
        self.pipe.as_ref().map_or(-1, AsRawFd::as_raw_fd)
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

    pub fn to_json(&self) -> Value {
        let cut = self.total - self.head.len() - self.tail.len();
        let text = String::from_utf8_lossy;
        if cut == 0 {
            // Decoded whole, since a character may straddle the two parts.
            let whole = [self.head.as_slice(), &self.tail].concat();
            return json!({ "head": String::from_utf8_lossy(&whole), "cut": 0, "tail": "" });
        }
        json!({ "head": text(&self.head), "cut": cut, "tail": text(&self.tail) })
    }
}
