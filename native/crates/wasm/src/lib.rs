//! The `wasm` layer. Each thread has its own instance and no pool, so neither threads nor forks can upset it.

use isomatrix_kernels::{Call, Output, Serial};
use wasm_bindgen::prelude::*;

/// A call, built up one array at a time, because wasm-bindgen cannot pass a list of arrays.
#[wasm_bindgen]
#[derive(Default)]
pub struct Request {
    doubles: Vec<Vec<f64>>,
    floats: Vec<Vec<f32>>,
}

#[wasm_bindgen]
impl Request {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = addDoubles)]
    pub fn add_doubles(&mut self, values: Vec<f64>) {
        self.doubles.push(values);
    }

    #[wasm_bindgen(js_name = addFloats)]
    pub fn add_floats(&mut self, values: Vec<f32>) {
        self.floats.push(values);
    }

    /// Uses up the request, and returns a `Float64Array` or a `Float32Array`.
    pub fn run(self, kernel: &str, shape: &[usize]) -> Result<JsValue, JsError> {
        let doubles: Vec<_> = self.doubles.iter().map(Vec::as_slice).collect();
        let floats: Vec<_> = self.floats.iter().map(Vec::as_slice).collect();
        match isomatrix_kernels::run(&Call { kernel, shape, doubles: &doubles, floats: &floats }, &Serial) {
            Ok(Output::Doubles(values)) => Ok(values.into()),
            Ok(Output::Floats(values)) => Ok(values.into()),
            Err(message) => Err(JsError::new(&message)),
        }
    }
}
