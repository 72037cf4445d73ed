//! A QP as NumPy's `.npz`, with the dense arrays that qpsolvers and qpbenchmark load:
//!
//! ```text
//! minimise  x'P x / 2 + q'x   over  G x <= h,  A x = b,  lb <= x <= ub
//! ```

use std::io::{self, Cursor, Write};

use zip::write::{SimpleFileOptions, ZipWriter};

use super::program::Program;

/// How many numbers the file holds, at most.
pub(super) fn size(program: &Program) -> f64 {
    program.variables.len() as f64 * (program.variables.len() + 2 * program.rows.len()) as f64
}

pub(super) fn write(program: &Program, out: &mut dyn Write) -> io::Result<()> {
    let width = program.variables.len();
    let mut hessian = vec![0.0; width * width];
    for j in 0..width {
        for (i, value) in program.hessian.column(j) {
            (hessian[i * width + j], hessian[j * width + i]) = (value, value);
        }
    }
    let [mut inequalities, mut equalities] = [(); 2].map(|()| (Vec::new(), Vec::new()));
    for (row, (_, bounds)) in program.matrix.rows().zip(&program.rows) {
        let is_equality = bounds.lower == bounds.upper;
        let (matrix, ends) = if is_equality {
            &mut equalities
        } else {
            &mut inequalities
        };
        for (sign, end) in [(1.0, bounds.upper), (-1.0, -bounds.lower)]
            .into_iter()
            .take(2 - usize::from(is_equality))
            .filter(|side| side.1.is_finite())
        {
            matrix.resize(matrix.len() + width, 0.0);
            row.add_to(sign, &mut matrix[ends.len() * width..]);
            ends.push(end);
        }
    }
    let (lower, upper) = program
        .variables
        .iter()
        .map(|variable| (variable.bounds.lower, variable.bounds.upper))
        .unzip();
    let matrices = [("P", hessian), ("G", inequalities.0), ("A", equalities.0)]
        .map(|(name, values)| (name, format!("{}, {width}", values.len() / width), values));
    let vectors = [
        ("q", program.costs()),
        ("h", inequalities.1),
        ("b", equalities.1),
        ("lb", lower),
        ("ub", upper),
    ]
    .map(|(name, values)| (name, format!("{},", values.len()), values));
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, shape, values) in matrices.into_iter().chain(vectors) {
        archive.start_file(format!("{name}.npy"), SimpleFileOptions::default())?;
        archive.write_all(&array(&shape, &values))?;
    }
    out.write_all(archive.finish()?.get_ref())
}

/// Version 1 of the `.npy` format. An empty array is written as Python's None, which is how qpsolvers leaves one out.
fn array(shape: &str, values: &[f64]) -> Vec<u8> {
    let (kind, shape, body) = match values {
        [] => ("|O", "", b"\x80\x02N.".to_vec()),
        _ => (
            "<f8",
            shape,
            values
                .iter()
                .flat_map(|value| value.to_le_bytes())
                .collect(),
        ),
    };
    let header = format!(
        "{:<117}\n",
        format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape})}}")
    );
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        &body,
    ]
    .concat()
}
