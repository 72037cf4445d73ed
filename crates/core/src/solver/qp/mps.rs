//! A QP as free-format MPS, with its Hessian in a QUADOBJ section.

use std::fmt::{self, Display};
use std::io::{self, Write};

use super::program::{Bounds, Columns, Name, Program};

impl Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)?;
        self.1
            .map_or(Ok(()), |number| write!(formatter, "{}", number + 1))
    }
}

/// `{:?}` prints the shortest digits that read back as the same number, so nothing is rounded.
pub(super) fn write(program: &Program, title: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "NAME {title}\nROWS\n N objective")?;
    for (name, Bounds { lower, upper }) in &program.rows {
        let sense = match (lower == upper, lower.is_finite()) {
            (true, _) => 'E',
            (false, true) => 'G',
            (false, false) => 'L',
        };
        writeln!(out, " {sense} {name}")?;
    }
    writeln!(out, "COLUMNS")?;
    let matrix = Columns::of_rows(&program.matrix, program.variables.len());
    for (j, variable) in program.variables.iter().enumerate() {
        writeln!(out, "    {} objective {:?}", variable.name, variable.cost)?;
        for (i, value) in matrix.column(j) {
            writeln!(out, "    {} {} {value:?}", variable.name, program.rows[i].0)?;
        }
    }
    writeln!(out, "RHS")?;
    for (name, Bounds { lower, upper }) in &program.rows {
        writeln!(
            out,
            "    rhs {name} {:?}",
            if lower.is_finite() { lower } else { upper }
        )?;
    }
    let widths = program
        .rows
        .iter()
        .map(|(name, bounds)| (name, bounds.upper - bounds.lower));
    for (k, (name, width)) in widths
        .filter(|&(_, width)| width > 0.0 && width.is_finite())
        .enumerate()
    {
        writeln!(
            out,
            "{}    range {name} {width:?}",
            if k == 0 { "RANGES\n" } else { "" }
        )?;
    }
    writeln!(out, "BOUNDS")?;
    for variable in &program.variables {
        let name = variable.name;
        let Bounds { lower, upper } = variable.bounds;
        match (lower.is_finite(), upper.is_finite()) {
            (false, false) => writeln!(out, " FR bound {name}")?,
            (false, true) => writeln!(out, " MI bound {name}\n UP bound {name} {upper:?}")?,
            (true, false) => writeln!(out, " LO bound {name} {lower:?}")?,
            (true, true) => writeln!(
                out,
                " LO bound {name} {lower:?}\n UP bound {name} {upper:?}"
            )?,
        }
    }
    writeln!(out, "QUADOBJ")?;
    for (j, variable) in program.variables.iter().enumerate() {
        for (i, value) in program.hessian.column(j) {
            writeln!(
                out,
                "    {} {} {value:?}",
                program.variables[i].name, variable.name
            )?;
        }
    }
    writeln!(out, "ENDATA")
}
