//! The functions that every threaded layer's binary exports. They are `Layer` in harness/reference/layers/layer.ts.

use std::sync::atomic::Ordering;

use isomatrix_kernels::{Call, Output, Schedule, Serial, Task};
use napi::bindgen_prelude::{AsyncTask, Either, Float32Array, Float32ArraySlice, Float64Array, Float64ArraySlice};
use napi::{Env, Error, Result};
use napi_derive::napi;

use crate::{POOL_SIZE, abort, pool, pool_size, probes};

#[napi(object, object_to_js = false)]
pub struct Request<'env> {
    pub kernel: String,
    pub shape: Vec<u32>,
    pub doubles: Vec<Float64ArraySlice<'env>>,
    pub floats: Vec<Float32ArraySlice<'env>>,
}

/// What to do in a forked process that cannot use the pool.
#[napi(string_enum = "lowercase")]
pub enum OnFork {
    Abort,
    Throw,
    Ignore,
}

type Values = Either<Float64Array, Float32Array>;

#[napi]
pub fn vendor() -> &'static str {
    pool().vendor()
}

/// Sizes the pool, unless another thread already has, and returns its size. Starts no thread.
#[napi]
pub fn size_pool(threads: u32) -> u32 {
    let _ = POOL_SIZE.compare_exchange(0, threads as usize, Ordering::SeqCst, Ordering::SeqCst);
    pool_size() as u32
}

/// Runs a kernel on `threads` threads of the pool or, given 0, on this thread without touching the pool.
#[napi]
pub fn run(request: Request, threads: u32, on_fork: OnFork) -> Result<Values> {
    let region = Region::enter(threads, on_fork)?;
    region.run(&request.kernel, &request.shape, &request.doubles, &request.floats).map(to_values)
}

/// Like `run`, but one of libuv's threads waits for the pool.
#[napi]
pub fn run_async(request: Request, threads: u32, on_fork: OnFork) -> Result<AsyncTask<Job>> {
    Ok(AsyncTask::new(Job {
        region: Region::enter(threads, on_fork)?,
        // Copies, because JavaScript goes on, and may change or transfer the arrays.
        doubles: request.doubles.iter().map(|values| values.to_vec()).collect(),
        floats: request.floats.iter().map(|values| values.to_vec()).collect(),
        kernel: request.kernel,
        shape: request.shape,
    }))
}

pub struct Job {
    region: Region,
    kernel: String,
    shape: Vec<u32>,
    doubles: Vec<Vec<f64>>,
    floats: Vec<Vec<f32>>,
}

impl napi::Task for Job {
    type Output = Output;
    type JsValue = Values;

    fn compute(&mut self) -> Result<Output> {
        self.region.run(&self.kernel, &self.shape, &self.doubles, &self.floats)
    }

    fn resolve(&mut self, _: Env, output: Output) -> Result<Values> {
        Ok(to_values(output))
    }
}

fn to_values(output: Output) -> Values {
    match output {
        Output::Doubles(values) => Either::A(values.into()),
        Output::Floats(values) => Either::B(values.into()),
    }
}

struct Region {
    threads: usize,
}

impl Region {
    fn enter(threads: u32, on_fork: OnFork) -> Result<Self> {
        let entered = if threads == 0 { Ok(()) } else { pool().enter() };
        match (entered, on_fork) {
            (Err(reason), OnFork::Abort) => abort(&reason),
            (Err(reason), OnFork::Throw) => Err(Error::from_reason(reason)),
            _ => Ok(Self { threads: pool_size().min(threads as usize) }),
        }
    }

    fn run(
        &self,
        kernel: &str,
        shape: &[u32],
        doubles: &[impl AsRef<[f64]>],
        floats: &[impl AsRef<[f32]>],
    ) -> Result<Output> {
        let call = Call {
            kernel,
            shape: &shape.iter().map(|&size| size as usize).collect::<Vec<_>>(),
            doubles: &doubles.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
            floats: &floats.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        };
        match probes::run(&call, self) {
            Some(count) => Ok(Output::Doubles(vec![count as f64])),
            None => isomatrix_kernels::run(&call, self).map_err(Error::from_reason),
        }
    }
}

impl Schedule for Region {
    fn for_each(&self, count: usize, task: Task) {
        match self.threads {
            0 => Serial.for_each(count, task),
            threads => pool().for_each(threads, count, task),
        }
    }
}
