//! Term affinities from the training documents: P_ab = n_ab / sqrt(n_a n_b), where n counts the documents that hold
//! the terms. It is the cosine between the terms' sets of documents. Each row keeps its greatest entries only.
//!
//! All pairs would cost the square of a document's length. But P_ab <= sqrt(n_a / n_b), so the greatest entries are
//! between terms of about one frequency. With the terms ranked by n, a term meets only those within [`REACH`] places
//! of it in each of its documents. That leaves out nothing for documents of up to as many different terms.

use rayon::prelude::*;

use crate::vectors::Vectors;

/// One row of P: each related term's number, and the affinity to it.
pub(super) type Related = Vec<(u32, f64)>;

/// One shared document is chance: it would tie every rare word to all the words around it.
const LEAST_SHARED: u32 = 2;

const REACH: usize = 1000;

pub(super) fn affinities(counts: &Vectors, neighbours: usize) -> Vec<Related> {
    let mut holding = vec![Vec::new(); counts.width()];
    for (document, row) in counts.rows().enumerate() {
        for (term, _) in row.entries() {
            holding[term].push(document);
        }
    }
    let mut ranked: Vec<usize> = (0..counts.width())
        .filter(|&a| holding[a].len() >= LEAST_SHARED as usize)
        .collect();
    ranked.sort_by_key(|&term| (holding[term].len(), &holding[term]));
    let sizes: Vec<f64> = ranked
        .iter()
        .map(|&term| holding[term].len() as f64)
        .collect();
    // Each document's terms by their ranks, which rise.
    let mut documents = vec![Vec::new(); counts.len()];
    for (rank, &term) in (0_u32..).zip(&ranked) {
        for &document in &holding[term] {
            documents[document].push(rank);
        }
    }
    let related = |(shared, met): &mut (Vec<u32>, Vec<u32>), rank: usize| {
        let own = || {
            holding[ranked[rank]]
                .iter()
                .map(|&document| &documents[document])
        };
        let mut first = 0;
        let mut last = u32::MAX;
        for ranks in own().filter(|ranks| ranks.len() > REACH) {
            let place = ranks.partition_point(|&other| (other as usize) < rank);
            first = place
                .checked_sub(REACH)
                .map_or(first, |k| ranks[k].max(first));
            last = ranks.get(place + REACH).map_or(last, |&end| end.min(last));
        }
        let within = |ranks: &[u32]| {
            ranks.partition_point(|&r| r < first)..ranks.partition_point(|&r| r <= last)
        };
        let mut count = 0;
        for &other in own().flat_map(|ranks| &ranks[within(ranks)]) {
            // Written always and kept if new, since a branch here would be mispredicted half of the time.
            met[count] = other;
            count += usize::from(shared[other as usize] == 0);
            shared[other as usize] += 1;
        }
        let mut related = Related::new();
        let mut least = 0.0;
        let keep_greatest = |related: &mut Related| {
            related.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            related.truncate(neighbours);
        };
        for other in met[..count].iter().map(|&other| other as usize) {
            let both = std::mem::take(&mut shared[other]);
            let n_ab = f64::from(both);
            let each = sizes[rank] * sizes[other];
            // Squared, and with room for rounding, so that most pairs need no root.
            if n_ab * n_ab >= 0.999_999 * least * least * each
                && both >= LEAST_SHARED
                && other != rank
            {
                related.push((ranked[other] as u32, n_ab / each.sqrt()));
                if related.len() / 2 > neighbours {
                    keep_greatest(&mut related);
                    least = related.last().map_or(least, |entry| entry.1);
                }
            }
        }
        keep_greatest(&mut related);
        related.extend((!related.is_empty()).then_some((ranked[rank] as u32, 1.0)));
        related.shrink_to_fit();
        related
    };
    let buffers = || (vec![0; ranked.len()], vec![0; ranked.len() + 1]);
    let rows: Vec<Related> = (0..ranked.len())
        .into_par_iter()
        .map_init(buffers, related)
        .collect();
    let mut all = vec![Related::new(); counts.width()];
    for (&term, row) in ranked.iter().zip(rows) {
        all[term] = row;
    }
    all
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn short_documents_give_the_greatest_cosines_and_long_ones_true_cosines() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
        for terms in [300, 4 * REACH] {
            // Term 2k + 1 is in the same documents as term 2k.
            let sets: Vec<u16> = (0..terms / 2)
                .flat_map(|_| [random.random::<u16>(); 2])
                .collect();
            let mut counts = Vectors::sparse(terms);
            (0..16).for_each(|d| {
                counts.push(
                    (0..terms)
                        .filter(|&a| sets[a] >> d & 1 == 1)
                        .map(|a| (a, 1.0)),
                )
            });
            let size = |set: u16| f64::from(set.count_ones());
            let cosine = |a: usize, b: usize| {
                size(sets[a] & sets[b]) / (size(sets[a]) * size(sets[b])).sqrt()
            };
            for (a, row) in affinities(&counts, 3)
                .iter()
                .enumerate()
                .filter(|(a, _)| size(sets[*a]) >= 2.0)
            {
                assert!(
                    row[0].1 == 1.0 && row.iter().all(|&(b, value)| value == cosine(a, b as usize))
                );
                if terms < REACH {
                    let mut others = Vec::from_iter(
                        (0..terms).filter(|&b| b != a && size(sets[a] & sets[b]) >= 2.0),
                    );
                    others.sort_by(|&b, &c| cosine(a, c).total_cmp(&cosine(a, b)));
                    assert!(
                        row.iter()
                            .map(|entry| entry.0 as usize)
                            .eq(others.into_iter().take(3).chain([a]))
                    );
                }
            }
        }
    }
}
