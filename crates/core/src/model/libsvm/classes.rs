//! Which class of the data each label of a model stands for.
//!
//! LIBSVM and LIBLINEAR take only numbers as labels, so their front ends rename classes: R's e1071 to 1, 2, ... in the
//! order of a factor's levels. A model's label may then be the name of another class of the data.

/// For each of the model's `labels`, its place in `classes`, which are as many and in rising order.
///
/// `possible[label][class]` says whether all support vectors of the label are rows of the class.
pub fn match_classes(
    labels: &[f64],
    classes: &[String],
    possible: Option<&[Vec<bool>]>,
) -> Vec<usize> {
    let named = |&label: &f64| classes.iter().position(|class| class.parse() == Ok(label));
    let by_name: Option<Vec<usize>> = labels.iter().map(named).collect();
    let rank = |label: &f64| labels.iter().filter(|&other| other < label).count();
    let by_order: Vec<usize> = labels.iter().map(rank).collect();
    // A model with the data's own labels must predict them. Only 1, 2, 3, ... may be codes all the same.
    let are_codes = labels.len() > 2
        && labels
            .iter()
            .all(|label| *label == rank(label) as f64 + 1.0);
    let may_be_renamed = by_name.is_none() || are_codes;
    let plain = by_name.unwrap_or(by_order);
    let Some(possible) = possible.filter(|_| may_be_renamed) else {
        return plain;
    };
    if plain.iter().zip(possible).all(|(&class, own)| own[class]) {
        return plain;
    }
    let mut by_rows: Vec<usize> = Vec::new();
    for own in possible {
        match (0..classes.len()).find(|class| own[*class] && !by_rows.contains(class)) {
            Some(class) => by_rows.push(class),
            None => return plain,
        }
    }
    by_rows
}
