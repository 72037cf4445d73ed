//! A part's bounds in words: what became of each claim, and whether more bits might change that.

use super::report::{Claim, PartReport, Proved};
use crate::finding::Finding;
use crate::trusted::check::{Bounds, is_within, scale};
use crate::trusted::duality::Obstacle;
use crate::trusted::interval::{End, Interval, point};
use crate::trusted::problem::{Form, Part, Problem};

impl PartReport {
    pub fn record<T: End>(&mut self, part: &Part, bounds: &Bounds<T>) {
        let problem = &part.problem;
        let lower = bounds.lower.to_f64().lo;
        let upper = bounds.upper.to_f64().hi;
        self.holds = bounds.confirm(part);
        self.bits = T::BITS;
        self.proved = Proved {
            lower: lower.is_finite().then_some(lower),
            upper: upper.is_finite().then_some(upper),
        };
        self.gap = (upper - lower).is_finite().then(|| match upper - lower {
            0.0 => 0.0,
            width => width / scale(problem, lower, upper).to_f64().lo,
        });
        settle(&mut self.lower, |stated| of_lower(problem, bounds, stated));
        settle(&mut self.upper, |stated| of_upper(&bounds.upper, stated));
        settle(&mut self.asked, |gap| of_asked_gap(problem, bounds, gap));
        let held = |claim: &Option<Claim>| {
            claim
                .as_ref()
                .filter(|it| it.finding.holds())
                .map(|it| it.stated)
        };
        let both = held(&self.lower).zip(held(&self.upper));
        settle(&mut self.certified, |gap| match both {
            Some((lower, upper)) if is_within(problem, lower, upper, gap) => Finding::Holds,
            Some(_) => Finding::NotProved("the bounds are further apart".into()),
            None => Finding::NotProved("it needs both bounds to hold".into()),
        });
        // Lemma 11.
        let ceiling = |lower: f64| (point::<f64>(0.5).sqrt() / point(lower).sqrt()).hi;
        let has_ceiling = |&lower: &f64| problem.form == Form::HardMargin && lower > 0.0;
        self.margin_ceiling = held(&self.lower).filter(has_ceiling).map(ceiling);
    }
}

fn settle(claim: &mut Option<Claim>, finding: impl FnOnce(f64) -> Finding) {
    if let Some(claim) = claim {
        claim.finding = finding(claim.stated);
    }
}

fn of_lower<T: End>(problem: &Problem, bounds: &Bounds<T>, stated: f64) -> Finding {
    let Interval { lo, hi } = bounds.lower.to_f64();
    if stated <= lo {
        return Finding::Holds;
    }
    let reason = match bounds.obstacle {
        _ if T::from_f64(stated) <= bounds.lower.hi => {
            return Finding::Open(format!(
                "{} bits put the bound between {lo:?} and {hi:?}",
                T::BITS
            ));
        }
        Some(Obstacle::NoDualPoint) if problem.form != Form::LeastSquares => {
            "there is no dual point".into()
        }
        Some(Obstacle::OutsideItsBox(i)) => format!("alpha[{i}] is outside its box"),
        Some(Obstacle::TooMuchMass) => "the alphas' magnitudes sum to more than C nu l".into(),
        Some(Obstacle::MissesItsEquality) => {
            "the dual point misses its equality by more than any one entry can take".into()
        }
        _ => format!("the file's evidence gives at most {hi:?}"),
    };
    if stated > bounds.upper.to_f64().hi {
        Finding::False(format!("the function's P is less, and {reason}"))
    } else {
        Finding::NotProved(reason)
    }
}

fn of_upper<T: End>(primal: &Interval<T>, stated: f64) -> Finding {
    let Interval { lo, hi } = primal.to_f64();
    if hi <= stated {
        Finding::Holds
    } else if primal.lo == T::from_f64(f64::INFINITY) {
        Finding::False("a margin is below 1".into())
    } else if primal.lo > T::from_f64(stated) {
        Finding::False(format!("P is greater, and at least {lo:?}"))
    } else {
        Finding::Open(format!("{} bits put P between {lo:?} and {hi:?}", T::BITS))
    }
}

fn of_asked_gap<T: End>(problem: &Problem, bounds: &Bounds<T>, gap: f64) -> Finding {
    let lower = bounds.lower.to_f64();
    let upper = bounds.upper.to_f64();
    let is_sharp = lower.hi <= lower.lo.next_up() && upper.hi <= upper.lo.next_up();
    let may_be_within = lower.hi > upper.lo || is_within(problem, lower.hi, upper.lo, gap);
    if is_within(problem, lower.lo, upper.hi, gap) {
        Finding::Holds
    } else if may_be_within && !is_sharp {
        Finding::Open(format!("{} bits leave the bounds further apart", T::BITS))
    } else {
        Finding::NotProved("the bounds are further apart".into())
    }
}
