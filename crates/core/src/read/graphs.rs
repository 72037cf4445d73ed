//! A folder of graphs in the TU format (Morris et al., TUDataset, 2020). Nodes and graphs count from 1.
//!
//! `NAME_A.txt` has an edge a line, and `NAME_graph_indicator.txt` the graph of each node.
//! `NAME_graph_labels.txt` and `NAME_node_labels.txt` may be absent. The graphs' numbers may skip some.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::input::{Input, as_str, shown};
use super::number;
use crate::data::labels::LabelsBuilder;
use crate::data::{Dataset, Graph, Warning, limits};
use crate::error::{Error, Result, refuse};
use crate::remedy::OptionName;

const EDGES: &str = "_A.txt";
const LABELS: [&str; 2] = ["_graph_labels.txt", "_graph_attributes.txt"];
const UNUSED: [&str; 3] = [
    "_edge_labels.txt",
    "_edge_attributes.txt",
    "_node_attributes.txt",
];

/// The graphs, while their files are read.
struct Graphs {
    /// As the files number them, rising.
    numbers: Vec<usize>,
    /// For each node, its graph and its place there.
    nodes: Vec<(usize, u32)>,
    node_labels: Vec<Vec<i64>>,
    edges: Vec<Vec<(u32, u32)>>,
}

pub(super) fn read(folder: &Path, label: Option<&str>) -> Result<Dataset> {
    let stem = stem(folder)?;
    let path = |part: &str| folder.join(format!("{stem}{part}"));
    let mut notes = Vec::new();
    let mut graphs = Graphs::of_nodes(Input::open(&path("_graph_indicator.txt"))?)?;
    if each_line(&mut Input::open(&path(EDGES))?, |_, line| {
        graphs.add_edge(line)
    })? == 0
    {
        let text = format!(
            "{} is empty, so no graph has an edge",
            path(EDGES).display()
        );
        notes.push(Warning::Layout.note(text));
    }
    let node_labels = path("_node_labels.txt");
    if node_labels.exists() {
        graphs.label_nodes(Input::open(&node_labels)?)?;
    } else {
        notes.push("there are no node labels, so all nodes start alike".into());
    }
    if UNUSED.iter().any(|part| path(part).exists()) {
        notes.push("edge labels and attributes are not used".into());
    }
    let mut samples = Vec::new();
    for (labels, edges) in graphs.node_labels.into_iter().zip(graphs.edges) {
        samples.push(Graph::new(labels, &edges));
    }
    let mut data = Dataset::new(folder.display().to_string(), samples.into(), None);
    data.notes = notes;
    if let Some(labels) = LABELS.map(path).iter().find(|path| path.exists()) {
        label_graphs(&mut data, Input::open(labels)?, &graphs.numbers, label)?;
    }
    Ok(data)
}

/// The NAME that the folder's files start with.
fn stem(folder: &Path) -> Result<String> {
    let mut stems = Vec::new();
    for entry in fs::read_dir(folder)
        .map_err(|cause| Error::io(folder, "open", cause))?
        .flatten()
    {
        // A leading dot marks the copies that macOS leaves in archives.
        if let Some(stem) = entry
            .file_name()
            .to_str()
            .and_then(|name| name.strip_suffix(EDGES))
            && !stem.starts_with('.')
        {
            stems.push(stem.to_owned());
        }
    }
    if stems.len() != 1 {
        refuse!(
            "{}: a folder must hold graphs in the TU format, with one NAME{EDGES}, but has {}",
            folder.display(),
            stems.len()
        );
    }
    Ok(stems.remove(0))
}

/// Hands over each line that is not blank, and returns their number.
fn each_line(input: &mut Input, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
    let mut lines = input.lines()?;
    let mut count = 0;
    while let Some(line) = lines.next()? {
        if !line.trim_ascii().is_empty() {
            limits::admit_row(count)
                .and_then(|()| take(count, line.trim_ascii()))
                .map_err(|error| lines.locate(error))?;
            count += 1;
        }
    }
    Ok(count)
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b", \t".contains(byte))
        .filter(|field| !field.is_empty())
}

/// NumPy writes a whole number as `1.0e+00` unless it is told otherwise.
fn whole(field: &[u8]) -> Option<usize> {
    let value = number::parse(field)?;
    (value >= 0.0 && value.fract() == 0.0).then_some(value as usize)
}

impl Graphs {
    fn of_nodes(mut indicator: Input) -> Result<Self> {
        let mut number_of_node = Vec::new();
        each_line(&mut indicator, |_, line| {
            let Some(number @ ..=limits::ROWS) = whole(line) else {
                refuse!(
                    "expected a graph's number from 1 to {}, but found `{}`",
                    limits::ROWS,
                    shown(line)
                )
            };
            limits::reserve(&mut number_of_node, 1)?;
            number_of_node.push(number);
            Ok(())
        })?;
        let numbers = Vec::from_iter(BTreeSet::from_iter(number_of_node.iter().copied()));
        if numbers.is_empty() {
            refuse!("{}: the file is empty", indicator.name());
        }
        let mut node_labels = vec![Vec::new(); numbers.len()];
        let mut nodes = Vec::new();
        for number in number_of_node {
            let graph = numbers.partition_point(|&other| other < number);
            nodes.push((graph, node_labels[graph].len() as u32));
            node_labels[graph].push(0);
        }
        let edges = vec![Vec::new(); numbers.len()];
        Ok(Self {
            numbers,
            nodes,
            node_labels,
            edges,
        })
    }

    fn add_edge(&mut self, line: &[u8]) -> Result<()> {
        let mut ends = fields(line).map(whole);
        let (Some(Some(from)), Some(Some(to)), None) = (ends.next(), ends.next(), ends.next())
        else {
            refuse!(
                "expected two node numbers, as in `1, 2`, but found `{}`",
                shown(line)
            )
        };
        let node = |number: usize| match self.nodes.get(number.wrapping_sub(1)) {
            Some(&node) => Ok(node),
            None => refuse!(
                "there is no node {number}: they run from 1 to {}",
                self.nodes.len()
            ),
        };
        let (graph, a) = node(from)?;
        let (other, b) = node(to)?;
        if graph != other {
            refuse!(
                "the edge joins node {from} of graph {} to node {to} of graph {}",
                self.numbers[graph],
                self.numbers[other]
            );
        }
        self.edges[graph].push((a, b));
        Ok(())
    }

    fn label_nodes(&mut self, mut input: Input) -> Result<()> {
        let nodes = self.nodes.len();
        let mut width = None;
        let count = each_line(&mut input, |k, line| {
            let Some(&(graph, place)) = self.nodes.get(k) else {
                refuse!("there are only {nodes} nodes")
            };
            self.node_labels[graph][place as usize] = node_label(line, &mut width)?;
            Ok(())
        })?;
        if count < nodes {
            refuse!(
                "{}: there are {count} lines for {nodes} nodes",
                input.name()
            );
        }
        Ok(())
    }
}

/// Several columns make one label: their digest, which is the same in every folder.
fn node_label(line: &[u8], width: &mut Option<usize>) -> Result<i64> {
    let labels: Option<Vec<i64>> = fields(line)
        .map(|field| as_str(field).parse().ok())
        .collect();
    let Some(labels) = labels else {
        refuse!("the label `{}` is not a whole number", shown(line))
    };
    let width = *width.get_or_insert(labels.len());
    if width != labels.len() {
        refuse!(
            "there are {} labels, but the first node has {width}",
            labels.len()
        );
    }
    if let [label] = labels[..] {
        return Ok(label);
    }
    let bytes: Vec<u8> = labels
        .iter()
        .flat_map(|label| label.to_le_bytes())
        .collect();
    Ok(i64::from_le_bytes(Sha256::digest(bytes).as_chunks().0[0]))
}

/// The file has a line for each of the graphs with these `numbers`, or for the skipped numbers too.
fn label_graphs(
    data: &mut Dataset,
    mut input: Input,
    numbers: &[usize],
    column: Option<&str>,
) -> Result<()> {
    let lines = each_line(&mut input, |_, _| Ok(()))?;
    let graphs = numbers.len();
    let last = numbers[graphs - 1];
    let is_by_number = lines == last && numbers[0] > 0;
    let mut labels = LabelsBuilder::default();
    let mut has_columns = false;
    each_line(&mut input, |k, line| {
        if is_by_number && numbers.binary_search(&(k + 1)).is_err() {
            return Ok(());
        }
        if !is_by_number && k == graphs {
            refuse!("there are only {graphs} graphs");
        }
        let Some(column) = column else {
            has_columns |= line.contains(&b',');
            return labels.push(as_str(line));
        };
        let place = column.parse::<usize>().ok().and_then(|j| j.checked_sub(1));
        match place.and_then(|j| fields(line).nth(j)) {
            Some(label) => labels.push(as_str(label)),
            None => refuse!([OptionName::Label.give().saying("with the number of one")]
                "there is no column `{column}` among the {} here", fields(line).count()),
        }
    })?;
    if lines < graphs {
        refuse!(
            "{}: there are {lines} lines for {graphs} graphs",
            input.name()
        );
    }
    if last > graphs {
        let note = format!(
            "numbers of graphs that have no nodes, and are left out: {}",
            last - graphs
        );
        data.notes.push(note.into());
    }
    data.labels = Some(labels.finish());
    data.weigh_labels(None);
    if has_columns {
        data.doubts.of_classes = Some(
            Error::new("each graph has several labels")
                .with_remedy(OptionName::Label.give().saying("with the number of one"))
                .with_remedy(
                    OptionName::Task
                        .set("classes")
                        .saying("to make each combination a class"),
                ),
        );
    }
    Ok(())
}
