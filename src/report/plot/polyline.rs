//! Cutting, thinning and dashing lines, and places on them.

use super::scene::{Area, Point};

fn between([ax, ay]: Point, [bx, by]: Point, share: f64) -> Point {
    [ax + share * (bx - ax), ay + share * (by - ay)]
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The pieces of a line that lie within an area (Liang and Barsky 1984).
pub(super) fn clipped(line: &[Point], area: Area) -> Vec<Vec<Point>> {
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    for pair in line.windows(2) {
        let a = pair[0];
        let b = pair[1];
        let mut enter = 0f64;
        let mut leave = 1f64;
        for (axis, low, high) in [
            (0, area.left - 0.01, area.right + 0.01),
            (1, area.top - 0.01, area.bottom + 0.01),
        ] {
            let run = b[axis] - a[axis];
            if run != 0.0 {
                let first = (low - a[axis]) / run;
                let second = (high - a[axis]) / run;
                (enter, leave) = (enter.max(first.min(second)), leave.min(first.max(second)));
            } else if !(low..=high).contains(&a[axis]) {
                leave = -1.0;
            }
        }
        if enter <= leave {
            let from = between(a, b, enter);
            let to = between(a, b, leave);
            match pieces.last_mut() {
                Some(piece) if enter == 0.0 => piece.push(to),
                _ => pieces.push(vec![from, to]),
            }
        }
    }
    pieces
}

/// The line without the points that would move it by under a tenth of a pixel (Douglas and Peucker 1973).
pub(super) fn thinned(line: &[Point]) -> Vec<Point> {
    let mut kept = line[..line.len().min(1)].to_vec();
    let mut spans = if line.len() > 1 {
        vec![(0, line.len() - 1)]
    } else {
        Vec::new()
    };
    while let Some((first, last)) = spans.pop() {
        let a = line[first];
        let b = line[last];
        let offset = |p: Point| distance(p, between(a, b, share_nearest(a, b, p).clamp(0.0, 1.0)));
        match (first + 1..last)
            .map(|k| (offset(line[k]), k))
            .max_by(|p, q| p.0.total_cmp(&q.0))
        {
            Some((offset, k)) if offset > 0.1 => {
                // Halving a long span bounds the work on a line that is all noise.
                let k = if last - first > 2000 {
                    (first + last) / 2
                } else {
                    k
                };
                spans.extend([(k, last), (first, k)]);
            }
            _ => kept.push(b),
        }
    }
    kept
}

/// Points along a line, at most `spacing` apart. The first is the share `first` of their distance from its start.
pub(super) fn stations(line: &[Point], spacing: f64, first: f64) -> Vec<Point> {
    let length: f64 = line.windows(2).map(|pair| distance(pair[0], pair[1])).sum();
    let spacing = (length / (length / spacing).ceil().clamp(1.0, 12.0)).max(1.0);
    let mut stations = Vec::new();
    let mut ahead = first * spacing;
    for pair in line.windows(2) {
        let length = distance(pair[0], pair[1]);
        while ahead < length {
            stations.push(between(pair[0], pair[1], ahead / length));
            ahead += spacing;
        }
        ahead -= length;
    }
    stations
}

/// The point of these curves that is nearest to `point`. A curve that is cut off goes straight on from its ends.
pub(super) fn nearest_on(curves: &[Vec<Point>], point: Point) -> Option<Point> {
    let on_pieces = curves.iter().flat_map(|curve| {
        curve
            .windows(2)
            .enumerate()
            .map(move |(k, pair)| (curve, k, share_nearest(pair[0], pair[1], point)))
    });
    let away = |&(curve, k, share): &(&Vec<Point>, usize, f64)| {
        distance(
            point,
            between(curve[k], curve[k + 1], share.clamp(0.0, 1.0)),
        )
    };
    let (curve, k, share) = on_pieces.min_by(|a, b| away(a).total_cmp(&away(b)))?;
    let is_beyond = curve.first() != curve.last()
        && (k == 0 && share < 0.0 || k + 2 == curve.len() && share > 1.0);
    Some(between(
        curve[k],
        curve[k + 1],
        if is_beyond {
            share
        } else {
            share.clamp(0.0, 1.0)
        },
    ))
}

/// How far from `a` to `b` their line comes nearest to `p`.
fn share_nearest(a: Point, b: Point, p: Point) -> f64 {
    ((p[0] - a[0]) * (b[0] - a[0]) + (p[1] - a[1]) * (b[1] - a[1]))
        / distance(a, b).powi(2).max(f64::MIN_POSITIVE)
}

/// The inked pieces of a line. `pattern` has lengths of ink and of space in turn, and is empty for a solid line.
pub(super) fn dashed(line: &[Point], pattern: &[f64]) -> Vec<Vec<Point>> {
    let Some(&start) = line.first() else {
        return Vec::new();
    };
    let mut lengths = pattern.iter().copied().cycle();
    let mut next_length = || lengths.next().unwrap_or(f64::INFINITY);
    let mut dashes = Vec::new();
    let mut dash = vec![start];
    let mut inked = true;
    let mut left = next_length();
    for pair in line.windows(2) {
        let length = distance(pair[0], pair[1]);
        let mut done = 0.0;
        while length - done > left {
            done += left;
            let cut = between(pair[0], pair[1], done / length);
            dash.push(cut);
            let ended = std::mem::replace(&mut dash, vec![cut]);
            dashes.extend(inked.then_some(ended));
            inked = !inked;
            left = next_length();
        }
        left -= length - done;
        dash.push(pair[1]);
    }
    dashes.extend(inked.then_some(dash));
    dashes
}
