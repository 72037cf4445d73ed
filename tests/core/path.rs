//! The exact regularisation path.

use dualgap::{ExactPath, Loss, PathEnd, Verdict};
use proptest::prelude::*;

use crate::cases::{Case, GAUSSIAN, LINEAR, assert_near, hinge_cases, seeded, within};

fn whole(case: &Case) -> ExactPath {
    case.posed().path(f64::INFINITY, &within(1e-8)).unwrap()
}

/// With x = 0 (-) and 2 (+), each twice over, w = 4 C until the margin is met at C = 1/4.
#[test]
fn a_singular_elbow() {
    let path = whole(&Case::line("0- 0- 2+ 2+", 1.0));
    assert_near(
        path.breakpoints()[0].cost(),
        0.25,
        1e-15,
        "the first breakpoint",
    );
    for (cost, optimum) in [
        (0.125, 0.375),
        (0.25, 0.5),
        (3.0, 0.5),
        (f64::INFINITY, 0.5),
    ] {
        assert_near(path.at(cost).unwrap().primal(), optimum, 1e-12, cost);
    }
}

/// The outer pair meets the margin at w = 8 C = 1/3, and has no weight left at 2 C = 1/3. The inner pair meets it at 2 C = 1.
#[test]
fn an_empty_elbow_between_two_pairs() {
    let path = whole(&Case::line("-3- -1- 1+ 3+", 1.0));
    assert_eq!(
        (path.breakpoints().len(), path.end()),
        (3, PathEnd::Complete)
    );
    for (point, (cost, elbow)) in
        path.breakpoints()
            .iter()
            .zip([(1.0 / 24.0, 2), (1.0 / 6.0, 0), (0.5, 2)])
    {
        assert_near(point.cost(), cost, 1e-14, "a breakpoint");
        assert_eq!(point.elbow(), elbow);
    }
}

#[test]
fn a_class_inside_the_other_has_no_breakpoint() {
    let path = whole(&Case::line("-1- 0+ 1-", 1.0));
    assert_eq!(
        (path.breakpoints().len(), path.end()),
        (0, PathEnd::Complete)
    );
    assert_near(
        path.at(7.0).unwrap().primal(),
        14.0,
        1e-12,
        "w = 0 and b = -1",
    );
    assert_eq!(
        path.at(f64::INFINITY).unwrap().verdict(),
        Verdict::NotSeparable
    );
}

#[test]
fn it_stops_where_it_is_asked_to_and_says_so() {
    let (posed, mut limits) = (Case::cloud(60, GAUSSIAN).posed(), within(1e-8));
    let short = posed.path(2.0, &limits).unwrap();
    assert_eq!(short.end(), PathEnd::LargestCost);
    assert!(short.breakpoints().iter().all(|point| point.cost() < 2.0));
    assert_eq!(
        [2.0, 50.0].map(|cost| short.at(cost).unwrap().verdict()),
        [Verdict::Certified, Verdict::Uncertified]
    );
    limits.max_iterations = Some(5);
    let counted = posed.path(f64::INFINITY, &limits).unwrap();
    assert_eq!(
        (counted.breakpoints().len(), counted.end()),
        (5, PathEnd::IterationLimit)
    );
    assert_eq!(
        posed.path(f64::INFINITY, &within(1e-30)).unwrap().end(),
        PathEnd::Resolution
    );
}

#[test]
fn another_loss_is_refused() {
    let posed = Case {
        loss: Loss::SquaredHinge,
        ..Case::cloud(10, LINEAR)
    }
    .posed();
    assert!(
        posed
            .path(1.0, &within(1e-6))
            .is_err_and(|error| error.to_string().contains("hinge loss"))
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn it_equals_a_direct_solve_anywhere(case in hinge_cases(30), power in -3.0..3.0) {
        let (path, cost) = (whole(&case), 10_f64.powf(power));
        prop_assert_eq!(path.end(), PathEnd::Complete);
        let (found, direct) = (path.at(cost).unwrap(), Case { cost, ..case.clone() }.certified("clarabel-primal", 1e-7));
        prop_assert_eq!(found.verdict(), Verdict::Certified);
        assert_near(found.primal() / direct.primal(), 1.0, 1.1e-7, cost);
        let hard = Case { cost: f64::INFINITY, ..case }.solved("clarabel-primal", 1e-6);
        prop_assert_eq!(path.at(f64::INFINITY).unwrap().verdict(), hard.verdict());
    }

    /// Between two breakpoints, lambda w of a direct solve lies on the line between theirs.
    #[test]
    fn it_is_piecewise_linear(case in hinge_cases(20), place in any::<prop::sample::Index>(), share in 0.1..0.9) {
        let path = whole(&case);
        let points = path.breakpoints();
        prop_assert!(points.iter().all(|point| point.gap() <= 1e-8) && points.is_sorted_by(|a, b| a.cost() < b.cost()));
        prop_assume!(points.len() >= 2);
        let pair = &points[place.index(points.len() - 1)..][..2];
        let lambda = share * pair[0].lambda() + (1.0 - share) * pair[1].lambda();
        let [above, below] = [0, 1].map(|k| path.at(pair[k].cost()).unwrap());
        let direct = Case { cost: 1.0 / lambda, ..case.clone() }.certified("clarabel-dual", 1e-8);
        let off_line = |i: usize| {
            let line = share * pair[0].lambda() * above.beta()[i] + (1.0 - share) * pair[1].lambda() * below.beta()[i];
            line / lambda - direct.beta()[i]
        };
        let apart: Vec<f64> = (0..case.len()).map(off_line).collect();
        prop_assert!(case.squared_norm(&apart) <= 8e-8 * direct.primal());
    }
}
