//! The metrics on enclosures of the decision values, and their means over the folds, in ball arithmetic.
//!
//! Each metric but the average precision only gains when a row's value moves toward its truth. So it is bounded by its
//! values with every row at its worst, and with every row at its best. The average precision is a mean of precisions,
//! each of which is bounded by itself.

use super::tally::{Case, Tally};
use crate::model::Metric;
use crate::numeric::{Ball, BallSum, WideBall};
use crate::train::scoring::Scoring;

/// A figure in each [`Case`]. It is a fold's score, or for the balanced accuracy one class's recall.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub class: usize,
    cases: [WideBall; 3],
}

/// A mean over the folds, with the sign that makes more better.
#[derive(Clone, Copy)]
pub(super) struct Merit {
    /// Over the folds that were solved, and within the bounds.
    pub found: f64,
    pub worst: f64,
    pub best: f64,
}

/// The test rows of one fold: their places in the tally, and in the data.
pub(super) struct Tested<'a> {
    pub scoring: &'a Scoring<'a>,
    pub tally: &'a Tally,
    pub first: usize,
    pub rows: &'a [usize],
}

/// Falling ranks, each with the weight of the rows up to it.
struct Tail(Vec<(f64, WideBall)>);

impl Tail {
    /// Takes each row's rank and weight.
    fn of(mut rows: Vec<(f64, f64)>) -> Self {
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut total = BallSum::default();
        let so_far = |(rank, weight): (f64, f64)| {
            total.add(weight.into());
            (rank, total.wide())
        };
        Self(rows.into_iter().map(so_far).collect())
    }

    fn at_least(&self, level: f64) -> WideBall {
        let count = self.0.partition_point(|row| row.0 >= level);
        self.0[..count].last().map(|row| row.1).unwrap_or_default()
    }
}

impl Figure {
    pub fn found(&self) -> f64 {
        self.cases[Case::Found as usize].narrow().mid
    }

    /// Whether the two bounds are the same number.
    pub fn is_exact(&self) -> bool {
        let [_, worst, best] = self.cases.map(|case| case.narrow().mid);
        worst == best
    }

    /// Keeps each of an `earlier` solve's bounds that is closer.
    pub fn narrow_to(&mut self, earlier: &Self, metric: Metric) {
        for (case, toward) in [(Case::Worst, 1.0), (Case::Best, -1.0)] {
            let end =
                |figure: &Self| (figure.cases[case as usize] * (toward * metric.sign())).lower();
            if end(earlier) > end(self) {
                self.cases[case as usize] = earlier.cases[case as usize];
            }
        }
    }
}

impl Tested<'_> {
    pub fn figures(&self) -> Vec<Figure> {
        let figure = |class: usize| Figure {
            class,
            cases: Case::ALL.map(|case| self.figure(class, case)),
        };
        figure_classes(self.scoring, self.rows)
            .into_iter()
            .map(figure)
            .collect()
    }

    /// The class of each row that gets its label.
    pub fn found(&self) -> impl Iterator<Item = usize> {
        let rows = 0..if self.scoring.classes.is_empty() {
            0
        } else {
            self.rows.len()
        };
        rows.filter(|&r| self.is_right(r, Case::Found))
            .map(|r| self.class(r))
    }

    fn class(&self, r: usize) -> usize {
        self.scoring.truth[self.rows[r]] as usize
    }

    fn weight(&self, r: usize) -> f64 {
        self.scoring.weights[self.rows[r]]
    }

    fn is_right(&self, r: usize, case: Case) -> bool {
        self.tally.names(self.first + r, self.class(r), case)
    }

    /// The total weight of the rows of which it holds.
    fn mass(&self, holds: impl Fn(usize) -> bool) -> WideBall {
        let mut total = BallSum::default();
        for r in (0..self.rows.len()).filter(|&r| holds(r)) {
            total.add(self.weight(r).into());
        }
        total.wide()
    }

    fn mean(&self, term: impl Fn(usize) -> WideBall) -> WideBall {
        let mut total = WideBall::default();
        for r in 0..self.rows.len() {
            total = total + term(r) * self.weight(r);
        }
        total / self.mass(|_| true)
    }

    fn figure(&self, class: usize, case: Case) -> WideBall {
        let squared_error = || self.mean(|r| self.error(r, case).powi(2));
        match self.scoring.metric {
            Metric::Accuracy if self.scoring.classes.len() == 2 && case != Case::Found => {
                self.right_at_one_bias(case) / self.mass(|_| true)
            }
            Metric::Accuracy => self.mass(|r| self.is_right(r, case)) / self.mass(|_| true),
            Metric::BalancedAccuracy => {
                let is_own = |r: usize| self.class(r) == class;
                self.mass(|r| is_own(r) && self.is_right(r, case)) / self.mass(is_own)
            }
            Metric::F1 => self.over_classes(|class| self.f1(class, case)),
            Metric::Auc => self.over_classes(|class| self.auc(class, case)),
            Metric::AveragePrecision => {
                self.over_classes(|class| self.average_precision(class, case))
            }
            Metric::Mae => self.mean(|r| self.error(r, case)),
            Metric::Pinball => self.mean(|r| self.pinball(r, case)),
            Metric::Mse => squared_error(),
            Metric::Rmse => squared_error().sqrt(),
            Metric::R2 => self.r_squared(squared_error(), case),
        }
    }

    /// The weight of the right labels of two classes, at the worst or the best bias. All rows have the same one, which
    /// tells where a whole interval is optimal: none of its biases gets every row right.
    fn right_at_one_bias(&self, case: Case) -> WideBall {
        let mut total = BallSum::default();
        // The biases from which rows are called positive, and what each then adds.
        let mut turns: Vec<(f64, f64)> = Vec::new();
        for r in 0..self.rows.len() {
            let said = self.tally.value(self.first + r);
            let is_positive = self.class(r) == 1;
            let mut is_right = self.is_right(r, case);
            if !said.has_sure_sign() {
                let turn = -said.up_to_bias[usize::from(is_positive == (case == Case::Best))];
                let [least, greatest] = said.biases;
                is_right = (least >= turn) == is_positive;
                if least < turn && turn <= greatest {
                    turns.push((turn, self.weight(r) * if is_positive { 1.0 } else { -1.0 }));
                }
            }
            if is_right {
                total.add(self.weight(r).into());
            }
        }
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        let toward = if case == Case::Best { 1.0 } else { -1.0 };
        let middle = |ball: WideBall| WideBall {
            radius: 0.0,
            ..ball
        };
        let mut extreme = total.wide();
        // The radii of all totals, and of all comparisons between their middles.
        let mut doubt = Ball::exact(extreme.radius);
        for level in turns.chunk_by(|a, b| a.0 == b.0) {
            level.iter().for_each(|turn| total.add(turn.1.into()));
            let lead = (middle(total.wide()) - middle(extreme)) * toward;
            doubt = doubt + total.wide().radius + lead.radius;
            if lead.narrow().mid > 0.0 {
                extreme = total.wide();
            }
        }
        middle(extreme).widened(doubt.upper())
    }

    fn over_classes(&self, of_class: impl Fn(usize) -> WideBall) -> WideBall {
        if let Some(class) = self.scoring.positive {
            return of_class(class);
        }
        let classes = self.scoring.classes.len();
        let total = (0..classes).fold(WideBall::default(), |total, class| total + of_class(class));
        total / classes as f64
    }

    fn f1(&self, class: usize, case: Case) -> WideBall {
        let is_own = |r: usize| self.class(r) == class;
        let found = self.mass(|r| is_own(r) && self.is_right(r, case));
        let mistaken =
            self.mass(|r| !is_own(r) && self.tally.names(self.first + r, class, case.opposite()));
        found * 2.0 / (self.mass(is_own) + found + mistaken)
    }

    /// The chance that a row of the class ranks above another row, with a tie as a half.
    fn auc(&self, class: usize, case: Case) -> WideBall {
        let is_own = |r: usize| self.class(r) == class;
        let ranked = |r: usize| {
            let case = if is_own(r) { case } else { case.opposite() };
            // Adding zero turns -0 into 0.
            (self.tally.rank(self.first + r, class, case) + 0.0, r)
        };
        let mut rows: Vec<(f64, usize)> = (0..self.rows.len()).map(ranked).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = WideBall::default();
        let mut won = WideBall::default();
        for level in rows.chunk_by(|a, b| a.0 == b.0) {
            let mut weights = [BallSum::default(); 2];
            for &(_, r) in level {
                weights[usize::from(is_own(r))].add(self.weight(r).into());
            }
            let [others, own] = weights.map(BallSum::wide);
            won = won + own * (below + others * 0.5);
            below = below + others;
        }
        won / below / self.mass(is_own)
    }

    /// The mean, over the rows of the class, of its share among the rows that rank no lower.
    fn average_precision(&self, class: usize, case: Case) -> WideBall {
        let is_own = |r: usize| self.class(r) == class;
        let rank = |r: usize, case: Case| self.tally.rank(self.first + r, class, case);
        let side = |wanted: bool, case: Case| {
            let rows = (0..self.rows.len()).filter(|&r| is_own(r) == wanted);
            Tail::of(rows.map(|r| (rank(r, case), self.weight(r))).collect())
        };
        let own = side(true, case);
        let others = side(false, case.opposite());
        let mut total = WideBall::default();
        for r in (0..self.rows.len()).filter(|&r| is_own(r)) {
            let level = rank(r, case.opposite());
            let mut found = own.at_least(level);
            // A row always ranks as high as itself.
            if rank(r, case) < level {
                found = found + self.weight(r);
            }
            total = total + found / (found + others.at_least(rank(r, case))) * self.weight(r);
        }
        total / self.mass(is_own)
    }

    /// |y - f|
    fn error(&self, r: usize, case: Case) -> WideBall {
        let truth = self.scoring.truth[self.rows[r]];
        let said = self.tally.value(self.first + r);
        let [least, greatest] = said.optimal.map(|end| Ball::exact(end) - truth);
        WideBall::from(match case {
            Case::Found => (said.value - truth).abs(),
            Case::Worst => least.magnitude().max(greatest.magnitude()),
            Case::Best => least.lower().max(-greatest.upper()).max(0.0),
        })
    }

    /// max(q (y - f), (1 - q)(f - y))
    fn pinball(&self, r: usize, case: Case) -> WideBall {
        let q = self.scoring.quantile.expect("the metric has been checked");
        let truth = self.scoring.truth[self.rows[r]];
        let said = self.tally.value(self.first + r);
        let short = |f: f64| (Ball::exact(truth) - f) * q;
        let over = |f: f64| (Ball::exact(f) - truth) * (Ball::exact(1.0) - q);
        let [least, greatest] = said.optimal;
        WideBall::from(match case {
            Case::Found => short(said.value).mid.max(over(said.value).mid),
            Case::Worst => short(least).upper().max(over(greatest).upper()),
            Case::Best => short(greatest).lower().max(over(least).lower()).max(0.0),
        })
    }

    /// Where all responses are equal it is 1 for an exact fit and else 0, as in scikit-learn.
    fn r_squared(&self, squared_error: WideBall, case: Case) -> WideBall {
        let truth = |r: usize| self.scoring.truth[self.rows[r]];
        if (0..self.rows.len()).all(|r| truth(r) == truth(0)) {
            let is_exact = (0..self.rows.len()).all(|r| self.error(r, case).is_zero());
            return f64::from(is_exact).into();
        }
        let centre = self.mean(|r| truth(r).into());
        -(squared_error / self.mean(|r| (centre - truth(r)).powi(2))) + 1.0
    }
}

/// What the figures of a fold with these test rows are of.
fn figure_classes(scoring: &Scoring, rows: &[usize]) -> Vec<usize> {
    if scoring.metric != Metric::BalancedAccuracy {
        return vec![0];
    }
    let mut classes = Vec::from_iter(rows.iter().map(|&i| scoring.truth[i] as usize));
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// The worst or the best that any model could do.
fn range(metric: Metric, case: Case) -> f64 {
    match (case, metric) {
        (Case::Best, _) => f64::from(!metric.is_error()),
        (_, Metric::R2) => f64::NEG_INFINITY,
        _ if metric.is_error() => f64::INFINITY,
        _ => 0.0,
    }
}

impl Merit {
    /// A fold that was not solved has no figures, and could score anything. Every class weighs alike in the balanced
    /// accuracy, however few folds test it.
    pub fn of<'a>(scoring: &Scoring, figures: impl Iterator<Item = &'a Figure>) -> Self {
        let metric = scoring.metric;
        let testing = scoring.folds_with_figure();
        let mut sums = vec![[WideBall::default(); 3]; testing.len()];
        let mut solved = vec![0; testing.len()];
        for figure in figures {
            solved[figure.class] += 1;
            for (sum, &own) in sums[figure.class].iter_mut().zip(&figure.cases) {
                *sum = *sum + own;
            }
        }
        let mean = |case: Case| {
            let counts = if case == Case::Found {
                &solved
            } else {
                &testing
            };
            let mut total = WideBall::default();
            let mut classes = 0.0;
            for (class, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
                let unsolved = WideBall::from(range(metric, case)) * (count - solved[class]) as f64;
                total = total + (sums[class][case as usize] + unsolved) / count as f64;
                classes += 1.0;
            }
            total / classes * metric.sign()
        };
        let lower = |mean: WideBall| {
            if metric.counts_labels() {
                rounded_lower(mean)
            } else {
                mean.lower()
            }
        };
        let worst = lower(mean(Case::Worst)).max(metric.sign() * range(metric, Case::Worst));
        let best = (-lower(-mean(Case::Best))).min(range(metric, Case::Best));
        let found = match solved.iter().any(|&count| count > 0) {
            true => mean(Case::Found).narrow().mid.clamp(worst.min(best), best),
            false => f64::NAN,
        };
        Self { found, worst, best }
    }
}

/// No number of the ball has a nearest f64 below this. So a share that is known exactly has equal bounds.
fn rounded_lower(ball: WideBall) -> f64 {
    if !ball.lower().is_finite() {
        return f64::NEG_INFINITY;
    }
    // The second term is above the rounding of the subtraction.
    let room = 2.0 * ball.radius + 1e-29 * ball.magnitude();
    let middle = WideBall {
        radius: 0.0,
        ..ball
    };
    (middle - room).narrow().mid
}
