use std::sync::Mutex;

/// The body of a parallel loop, called with each index.
pub type Task<'a> = &'a (dyn Fn(usize) + Sync);

pub trait Schedule: Sync {
    /// Calls `task` once with each index below `count`, on any threads, and returns when all have finished.
    fn for_each(&self, count: usize, task: Task);
}

/// Everything on the calling thread.
pub struct Serial;

impl Schedule for Serial {
    fn for_each(&self, count: usize, task: Task) {
        (0..count).for_each(task);
    }
}

/// Makes `len` values, one task for each chunk. `fill` gets a chunk's offset and its values, which start as zeros.
pub fn fill_chunks<T: Clone + Default + Send>(
    schedule: &dyn Schedule,
    len: usize,
    chunk_len: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    // Never contended: each lock only proves to the compiler that one task owns the chunk.
    let chunks: Vec<_> = values.chunks_mut(chunk_len).map(Mutex::new).collect();
    schedule.for_each(chunks.len(), &|index| fill(index * chunk_len, &mut chunks[index].lock().unwrap()));
    values
}
