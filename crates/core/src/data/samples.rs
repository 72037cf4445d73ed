//! The things that a kernel compares: vectors, texts or graphs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};
use crate::vectors::Vectors;

/// Samples of one kind. Cloning shares them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Samples {
    Vectors(Arc<Vectors>),
    /// Documents, strings and bracketed trees.
    Texts(Arc<Texts>),
    Graphs(Arc<Vec<Graph>>),
}

/// Strings, each of which knows where it was read. Only the strings are stored in a model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Texts {
    strings: Vec<String>,
    /// The file and line of each string; shorter than `strings` where they are not known.
    #[serde(skip)]
    origins: Vec<Option<(Arc<str>, usize)>>,
}

/// An undirected graph with labelled nodes. Each edge is listed at both of its ends.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "StoredGraph")]
pub struct Graph {
    pub node_labels: Vec<i64>,
    pub neighbours: Vec<Vec<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredGraph {
    node_labels: Vec<i64>,
    neighbours: Vec<Vec<u32>>,
}

impl TryFrom<StoredGraph> for Graph {
    type Error = Error;

    fn try_from(
        StoredGraph {
            node_labels,
            neighbours,
        }: StoredGraph,
    ) -> Result<Self> {
        let nodes = node_labels.len();
        if neighbours.len() != nodes
            || neighbours
                .iter()
                .flatten()
                .any(|&node| node as usize >= nodes)
        {
            refuse!("a stored graph has an edge at a node that it does not have");
        }
        Ok(Self {
            node_labels,
            neighbours,
        })
    }
}

impl Graph {
    /// An edge may be given in either direction, or in both. Its ends are places in `node_labels`.
    pub(crate) fn new(node_labels: Vec<i64>, edges: &[(u32, u32)]) -> Self {
        let mut neighbours = vec![Vec::new(); node_labels.len()];
        for &(a, b) in edges {
            neighbours[a as usize].push(b);
            neighbours[b as usize].push(a);
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        Self {
            node_labels,
            neighbours,
        }
    }
}

impl Texts {
    pub fn new(strings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            strings: strings.into_iter().map(Into::into).collect(),
            origins: Vec::new(),
        }
    }

    pub fn push(&mut self, string: String, origin: Option<(Arc<str>, usize)>) {
        self.origins.resize(self.strings.len(), None);
        self.strings.push(string);
        self.origins.push(origin);
    }

    pub fn len(&self) -> usize {
        self.strings.len()
    }

    pub fn strings(&self) -> &[String] {
        &self.strings
    }

    /// Where string `i` came from, to put in front of an error.
    pub fn place(&self, i: usize) -> String {
        match self.origin(i) {
            Some((file, line)) => format!("{file}, line {line}"),
            None => format!("row {}", i + 1),
        }
    }

    fn origin(&self, i: usize) -> Option<(Arc<str>, usize)> {
        self.origins.get(i).cloned().flatten()
    }

    fn with_rows_of(mut self, other: &Self, rows: impl Iterator<Item = usize>) -> Self {
        for i in rows {
            self.push(other.strings[i].clone(), other.origin(i));
        }
        self
    }
}

impl From<Vectors> for Samples {
    fn from(vectors: Vectors) -> Self {
        Self::Vectors(Arc::new(vectors))
    }
}

impl From<Texts> for Samples {
    fn from(texts: Texts) -> Self {
        Self::Texts(Arc::new(texts))
    }
}

impl From<Vec<Graph>> for Samples {
    fn from(graphs: Vec<Graph>) -> Self {
        Self::Graphs(Arc::new(graphs))
    }
}

impl Samples {
    pub fn len(&self) -> usize {
        match self {
            Self::Vectors(vectors) => vectors.len(),
            Self::Texts(texts) => texts.len(),
            Self::Graphs(graphs) => graphs.len(),
        }
    }

    /// "vectors", "texts" or "graphs", for messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Vectors(_) => "vectors",
            Self::Texts(_) => "texts",
            Self::Graphs(_) => "graphs",
        }
    }

    pub fn as_vectors(&self) -> Option<&Arc<Vectors>> {
        match self {
            Self::Vectors(vectors) => Some(vectors),
            _ => None,
        }
    }

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Vectors(vectors) => vectors.select(rows).into(),
            Self::Texts(texts) => Texts::default()
                .with_rows_of(texts, rows.iter().copied())
                .into(),
            Self::Graphs(graphs) => rows
                .iter()
                .map(|&i| graphs[i].clone())
                .collect::<Vec<_>>()
                .into(),
        }
    }

    /// These rows and then `below`'s, which must be of the same kind.
    pub fn stack(&self, below: &Self) -> Result<Self> {
        Ok(match (self, below) {
            (Self::Vectors(a), Self::Vectors(b)) => a.stack(b).into(),
            (Self::Texts(a), Self::Texts(b)) => Texts::clone(a).with_rows_of(b, 0..b.len()).into(),
            (Self::Graphs(a), Self::Graphs(b)) => [a.as_slice(), b.as_slice()].concat().into(),
            _ => refuse!(
                "the new samples are {}, but the training samples are {}",
                below.kind(),
                self.kind()
            ),
        })
    }
}
