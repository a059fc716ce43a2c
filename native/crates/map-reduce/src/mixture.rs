//! The expectation step of a Gaussian mixture. harness/map-reduce/mixture/kernel.ts describes the arrays.

use napi::bindgen_prelude::Float64ArraySlice;
use napi::{Error, Result};
use napi_derive::napi;

/// Fills `responsibilities`, adds to `sums`, and returns the log-likelihood of `rows`.
#[napi]
pub fn expect_rows(
    dimensions: u32,
    data: &[f64],
    rows: &[u32],
    components: &[f64],
    mut responsibilities: Float64ArraySlice,
    mut sums: Float64ArraySlice,
) -> Result<f64> {
    // SAFETY: the caller passes arrays that overlap no other argument, and that no other worker uses in this round.
    let (responsibilities, sums) = unsafe { (responsibilities.as_mut(), sums.as_mut()) };
    let dimensions = dimensions as usize;
    let stride = 1 + dimensions + dimensions * dimensions;
    let count = components.len() / stride;
    if dimensions == 0 || count == 0 || sums.len() != count * stride || responsibilities.len() != rows.len() * count {
        return Err(Error::from_reason("The lengths of the mixture's arrays do not agree."));
    }

    let mut offsets = vec![0.0; count * dimensions];
    let mut log_likelihood = 0.0;
    for (&row, shares) in rows.iter().zip(responsibilities.chunks_exact_mut(count)) {
        let point = data
            .chunks_exact(dimensions)
            .nth(row as usize)
            .ok_or_else(|| Error::from_reason(format!("The data has no row {row}.")))?;
        for ((component, offset), share) in
            components.chunks_exact(stride).zip(offsets.chunks_exact_mut(dimensions)).zip(shares.iter_mut())
        {
            *share = log_density(point, component, offset);
        }
        log_likelihood += normalise(shares);
        for ((sum, offset), &share) in sums.chunks_exact_mut(stride).zip(offsets.chunks_exact(dimensions)).zip(&*shares)
        {
            accumulate(sum, offset, share);
        }
    }
    Ok(log_likelihood)
}

/// The logarithm of the component's weight times its density. Leaves the point less the mean in `offset`.
fn log_density(point: &[f64], component: &[f64], offset: &mut [f64]) -> f64 {
    let (mean, whitening) = component[1..].split_at(point.len());
    for ((offset, value), mean) in offset.iter_mut().zip(point).zip(mean) {
        *offset = value - mean;
    }
    let mut distance = 0.0;
    for (index, line) in whitening.chunks_exact(point.len()).enumerate() {
        let whitened: f64 = line[..=index].iter().zip(&*offset).map(|(factor, value)| factor * value).sum();
        distance += whitened * whitened;
    }
    component[0] - distance / 2.0
}

/// Turns logarithms into shares of 1, and returns the logarithm of their total.
fn normalise(shares: &mut [f64]) -> f64 {
    let largest = shares.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    shares.iter_mut().for_each(|share| *share = (*share - largest).exp());
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
    largest + total.ln()
}

fn accumulate(sum: &mut [f64], offset: &[f64], share: f64) {
    sum[0] += share;
    let (first, second) = sum[1..].split_at_mut(offset.len());
    for (index, (first, line)) in first.iter_mut().zip(second.chunks_exact_mut(offset.len())).enumerate() {
        let weighted = share * offset[index];
        *first += weighted;
        for (entry, value) in line[..=index].iter_mut().zip(offset) {
            *entry += weighted * value;
        }
    }
}
