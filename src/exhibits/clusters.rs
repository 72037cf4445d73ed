//! A clustering beside the data's labels, in numbers, words and a figure.

use dualgap_core::internal::analysis::GramMatrix;
use dualgap_core::internal::cluster::{Clustering, Contingency};
use dualgap_core::internal::data::{Classes, Labels};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::InsideDataset;

use crate::record::exhibit::{
    Axis, Cell, Chart, Exhibit, Figure, Mark, Plot, Series, Table, significant,
};

/// More labels than this make no readable table, and are most likely a response.
const MAX_LABELS_SHOWN: usize = 30;

pub(crate) struct ClusterStudy<'a> {
    matrix: &'a GramMatrix,
    pub clustering: Clustering,
    agreement: Option<(&'a Classes, Contingency)>,
}

impl<'a> ClusterStudy<'a> {
    pub fn of(matrix: &'a GramMatrix, clusters: usize, seed: u64) -> Result<Self> {
        let clustering = matrix.cluster(clusters, seed)?;
        let agreement = match matrix.data().labels() {
            Some(Labels::Classes(classes)) if classes.names.len() > 1 => {
                let labels: Vec<usize> =
                    classes.of_row.iter().map(|&class| class as usize).collect();
                Some((classes, Contingency::of(clustering.assignments(), &labels)))
            }
            _ => None,
        };
        Ok(Self {
            matrix,
            clustering,
            agreement,
        })
    }

    /// Empty where the data has no classes.
    pub fn metrics(&self) -> Vec<(&'static str, f64)> {
        let scores = self.agreement.iter().flat_map(|(_, table)| {
            [
                ("adjusted_rand_index", table.adjusted_rand_index()),
                (
                    "normalised_mutual_information",
                    table.normalised_mutual_information(),
                ),
            ]
        });
        scores.collect()
    }

    /// The rows of each cluster.
    fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.clustering.eigenvalues().len()];
        for (i, &cluster) in self.clustering.assignments().iter().enumerate() {
            members[cluster].push(i);
        }
        members.retain(|members| !members.is_empty());
        members
    }

    pub fn exhibit(&self) -> Exhibit {
        let members = self.members();
        let sizes: Vec<String> = members
            .iter()
            .map(|members| members.len().to_string())
            .collect();
        let eigenvalues: Vec<String> = self
            .clustering
            .eigenvalues()
            .iter()
            .map(|&value| significant(value, 4))
            .collect();
        let mut findings = vec![format!(
            "The clusters have {} samples. The leading eigenvalues are {}.",
            sizes.join(", "),
            eigenvalues.join(", ")
        )];
        findings.extend(self.agreement.iter().map(|(_, table)| {
            format!(
                "Against the labels, the adjusted Rand index is {:.3} and the normalised mutual information {:.3}.",
                table.adjusted_rand_index(),
                table.normalised_mutual_information()
            )
        }));
        findings.extend_from_slice(self.clustering.notes());
        Exhibit {
            findings,
            tables: self.table().into_iter().collect(),
            figures: vec![self.figure(&members)],
        }
    }

    fn table(&self) -> Option<Table> {
        let (classes, table) = self
            .agreement
            .as_ref()
            .filter(|(classes, _)| classes.names.len() <= MAX_LABELS_SHOWN)?;
        let names = classes
            .names
            .iter()
            .take(table.counts[0].len())
            .map(String::as_str);
        let columns: Vec<&str> = ["cluster"].into_iter().chain(names).collect();
        let row = |(cluster, counts): (usize, &Vec<usize>)| {
            [&cluster]
                .into_iter()
                .chain(counts)
                .map(|&n| Cell::count(n))
                .collect()
        };
        let rows = table.counts.iter().enumerate().map(row).collect();
        Some(Table::new(
            "clusters-by-label",
            "Samples by cluster and label",
            &columns,
            rows,
        ))
    }

    /// The data itself where it lies in the plane, and otherwise two eigenvectors.
    fn figure(&self, members: &[Vec<usize>]) -> Figure {
        let series = |place: &dyn Fn(usize) -> [f64; 2]| {
            let series = |(cluster, members): (usize, &Vec<usize>)| {
                Series::new(
                    format!("cluster {cluster}"),
                    Mark::Points,
                    members.iter().map(|&i| place(i)),
                )
            };
            members.iter().enumerate().map(series).collect()
        };
        let vectors = &self.clustering.eigenvectors;
        let chart = match self
            .matrix
            .data()
            .samples()
            .as_vectors()
            .filter(|x| x.width() == 2 && x.len() > 2)
        {
            Some(plane) => {
                let plane = plane.to_dense();
                let [x, y] = [0, 1].map(|j| self.matrix.data().schema().feature_name(j));
                Chart::plane(
                    x,
                    y,
                    series(&|i| [0, 1].map(|j| plane.row(i).values[j])),
                    None,
                )
            }
            None => {
                // The first eigenvector of a connected graph holds the degrees only.
                let shown = [
                    vectors.len().saturating_sub(2).min(1),
                    (vectors.len() - 1).min(2),
                ];
                let [x, y] = shown.map(|k| Axis::linear(format!("eigenvector {}", k + 1)));
                Chart::new(x, y, series(&|i| shown.map(|k| vectors[k][i])))
            }
        };
        Figure::new("clusters", "Spectral clusters", Plot::Chart(chart))
    }
}
