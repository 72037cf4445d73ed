//! Vectors as model files hold them. Whatever is read back is checked, since later code indexes by it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::limits;
use crate::error::{Result, refuse};
use crate::vectors::Vectors;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredVectors {
    width: usize,
    values: Vec<Vec<f64>>,
    /// The column of each value, counted from 0; absent for dense rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    columns: Option<Vec<Vec<u32>>>,
}

impl Serialize for Vectors {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let values = self.rows().map(|row| row.values.to_vec()).collect();
        let columns = self.is_sparse().then(|| {
            self.rows()
                .map(|row| row.columns.unwrap_or(&[]).to_vec())
                .collect()
        });
        StoredVectors {
            width: self.width(),
            values,
            columns,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Vectors {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        StoredVectors::deserialize(deserializer)?
            .checked()
            .map_err(de::Error::custom)
    }
}

impl StoredVectors {
    fn checked(self) -> Result<Vectors> {
        let Self {
            width,
            values,
            columns,
        } = self;
        if width > limits::INDEX + 1 || values.iter().flatten().any(|value| !value.is_finite()) {
            refuse!("the stored vectors are too wide, or not finite");
        }
        let Some(columns) = columns else {
            if width > limits::COLUMNS || values.iter().any(|row| row.len() != width) {
                refuse!("a stored vector does not have {width} values");
            }
            return Ok(Vectors::dense(values.len(), width, values.concat()));
        };
        let fits = |(columns, values): (&Vec<u32>, &Vec<f64>)| {
            columns.len() == values.len()
                && columns.is_sorted_by(|a, b| a < b)
                && columns.last().is_none_or(|&last| (last as usize) < width)
        };
        if columns.len() != values.len() || !columns.iter().zip(&values).all(fits) {
            refuse!("a stored vector's columns do not rise, or do not match its values");
        }
        let mut vectors = Vectors::sparse(width);
        for (columns, values) in columns.into_iter().zip(values) {
            vectors.push(columns.into_iter().map(|j| j as usize).zip(values));
        }
        Ok(vectors)
    }
}
