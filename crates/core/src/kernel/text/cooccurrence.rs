//! Term affinities from the training documents: P_ab = n_ab / sqrt(n_a n_b), where n counts the documents that hold
//! the terms. It is the cosine between the terms' sets of documents. Each row keeps its greatest entries only.

use rayon::prelude::*;

use crate::vectors::Vectors;

/// One row of P: each related term's number, and the affinity to it.
pub(super) type Related = Vec<(u32, f64)>;

/// One shared document is chance: it would tie every rare word to all the words around it.
const LEAST_SHARED: u32 = 2;

pub(super) fn affinities(counts: &Vectors, neighbours: usize) -> Vec<Related> {
    let mut holding = vec![Vec::new(); counts.width()];
    for (document, row) in counts.rows().enumerate() {
        row.entries().for_each(|(term, _)| holding[term].push(document));
    }
    let related = |shared: &mut Vec<u32>, term: usize| {
        let mut met = Vec::new();
        for (other, _) in holding[term].iter().flat_map(|&document| counts.row(document).entries()) {
            met.extend((shared[other] == 0).then_some(other));
            shared[other] += 1;
        }
        let mut related = Related::new();
        for other in met {
            let both = std::mem::take(&mut shared[other]);
            if other != term && both >= LEAST_SHARED {
                let each = holding[term].len() as f64 * holding[other].len() as f64;
                related.push((other as u32, f64::from(both) / each.sqrt()));
            }
        }
        related.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        related.truncate(neighbours);
        related.extend((!related.is_empty()).then_some((term as u32, 1.0)));
        related.shrink_to_fit();
        related
    };
    (0..counts.width()).into_par_iter().map_init(|| vec![0; counts.width()], related).collect()
}
