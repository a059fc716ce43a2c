//! Kernels over dense, row-major arrays. Chunks do not depend on the number of threads, so neither do results.

use crate::{Schedule, fill_chunks};

/// Elements in one task.
const CHUNK: usize = 1024;

pub fn sum_of_squares(schedule: &dyn Schedule, values: &[f64]) -> f64 {
    let partial_sums = fill_chunks(schedule, values.len().div_ceil(CHUNK), 1, |index, sum| {
        sum[0] = values[index * CHUNK..].iter().take(CHUNK).map(|value| value * value).sum();
    });
    // `sum` starts from -0.0, which an empty input would return.
    partial_sums.iter().fold(0.0, |total, sum: &f64| total + sum)
}

pub fn hypot(schedule: &dyn Schedule, inputs: &[&[f32]]) -> Vec<f32> {
    fill_chunks(schedule, inputs[0].len(), CHUNK, |offset, out: &mut [f32]| {
        for input in inputs {
            out.iter_mut().zip(&input[offset..]).for_each(|(sum, value)| *sum += value * value);
        }
        out.iter_mut().for_each(|sum| *sum = sum.sqrt());
    })
}

pub fn softmax_rows(schedule: &dyn Schedule, matrix: &[f64], columns: usize) -> Vec<f64> {
    fill_chunks(schedule, matrix.len(), columns, |offset, out: &mut [f64]| {
        let row = &matrix[offset..offset + columns];
        let largest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        out.iter_mut().zip(row).for_each(|(weight, value)| *weight = (value - largest).exp());
        let total: f64 = out.iter().sum();
        out.iter_mut().for_each(|weight| *weight /= total);
    })
}

pub fn matmul(schedule: &dyn Schedule, a: &[f64], b: &[f64], inner: usize, columns: usize) -> Vec<f64> {
    fill_chunks(schedule, a.len() / inner * columns, columns, |offset, out: &mut [f64]| {
        let a_row = &a[offset / columns * inner..][..inner];
        // Not summed in place: the ends of `out` share cache lines with rows that other threads are writing.
        let mut sums = vec![0.0; columns];
        for (factor, b_row) in a_row.iter().zip(b.chunks_exact(columns)) {
            sums.iter_mut().zip(b_row).for_each(|(sum, value)| *sum += factor * value);
        }
        out.copy_from_slice(&sums);
    })
}
