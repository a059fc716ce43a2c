//! The reference kernels. They cut their work into tasks, and leave it to a [`Schedule`] who runs each task.

mod dense;
mod schedule;

pub use schedule::{Schedule, Serial, Task, fill_chunks};

/// A kernel's name and arguments. Every layer takes this one form, so a new kernel needs no new binding.
pub struct Call<'a> {
    pub kernel: &'a str,
    pub shape: &'a [usize],
    pub doubles: &'a [&'a [f64]],
    pub floats: &'a [&'a [f32]],
}

pub enum Output {
    Doubles(Vec<f64>),
    Floats(Vec<f32>),
}

/// Runs a call, or says that no kernel takes such arguments.
pub fn run(call: &Call, schedule: &dyn Schedule) -> Result<Output, String> {
    use Output::{Doubles, Floats};
    match (call.kernel, call.shape, call.doubles, call.floats) {
        ("sumOfSquares", [], [values], []) => Ok(Doubles(vec![dense::sum_of_squares(schedule, values)])),
        ("hypot", [], [], inputs @ [first, ..]) if inputs.iter().all(|input| input.len() == first.len()) => {
            Ok(Floats(dense::hypot(schedule, inputs)))
        }
        ("softmaxRows", &[columns], [matrix], []) if has_rows_of(matrix, columns) => {
            Ok(Doubles(dense::softmax_rows(schedule, matrix, columns)))
        }
        ("matmul", &[inner, columns], [a, b], [])
            if has_rows_of(a, inner) && has_rows_of(b, columns) && b.len() / columns == inner =>
        {
            Ok(Doubles(dense::matmul(schedule, a, b, inner, columns)))
        }
        _ => Err(format!("No kernel named {} takes these arguments.", call.kernel)),
    }
}

fn has_rows_of(matrix: &[f64], columns: usize) -> bool {
    columns > 0 && matrix.len().is_multiple_of(columns)
}
