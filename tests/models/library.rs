//! The library's public names at work, on problems whose answers are known.

use dualgap::nalgebra::DMatrix;
use dualgap::{
    Answer, Backend, Candidate, ClassWeights, Control, Dataset, Error, GramMatrix, Grid, Kernel,
    Limits, Loss, Model, Multiclass, PathEnd, Problem, Repair, Result, Scaling, Spec, Status, Task,
    Verdict, builtin_backend, certify, solve,
};

/// x = 1 (-) and 3 (+). For C >= 1/2 the answer is w = 1, b = -2 and alpha = 1/2, and the optimum is 1/2.
fn two_points() -> Result<Dataset> {
    Dataset::from_rows(&DMatrix::from_row_slice(2, 1, &[1.0, 3.0]))?
        .with_labels(["a", "b"])?
        .with_weights([1.0, 1.0])
}

fn is_near(found: f64, expected: f64) -> bool {
    (found - expected).abs() < 1e-4
}

struct Known;

impl Backend for Known {
    fn name(&self) -> &str {
        "known"
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        (problem.len() != 2).then(|| "it knows one problem".into())
    }

    fn solve(&self, _: &Problem, control: &mut Control) -> Result<Answer> {
        let candidate = Candidate::new().with_beta(vec![-0.5, 0.5]);
        control.snapshot(1, || candidate.clone());
        let status = control.should_stop(1);
        Ok(
            Answer::new(status.unwrap_or(Status::Converged), candidate, 1)
                .with_detail(control.gap()),
        )
    }
}

/// A backend needs no more than these two methods.
struct Broken;

impl Backend for Broken {
    fn name(&self) -> &str {
        "broken"
    }

    fn solve(&self, _: &Problem, _: &mut Control) -> Result<Answer> {
        Err(Error::new("no licence"))
    }
}

#[test]
fn posing_solving_and_certifying() -> Result<()> {
    let spec = Spec::new(Kernel::default())
        .with_lambda(0.1)
        .with_loss(Loss::Hinge)
        .with_scaling(Scaling::None);
    let spec = spec
        .with_task(Task::Classes)
        .with_class_weights(ClassWeights::Balanced)
        .with_repair(Repair::Clip);
    assert_eq!((spec.kernel(), spec.cost()), (&"linear".parse()?, 10.0));
    assert!(
        !spec
            .clone()
            .without_bias()
            .pose(&two_points()?)?
            .problem()
            .has_bias()
    );
    let posed = spec.pose(&two_points()?)?;
    let problem = posed.problem().with_cost(2.0)?;
    assert_eq!(
        (posed.positive_label(), problem.targets(), problem.loss()),
        (Some("b"), &[-1.0, 1.0][..], Loss::Hinge)
    );
    assert_eq!(
        (
            problem.cost(),
            problem.cost_of(1),
            problem.kernel_block(&[0], &[1])[(0, 0)]
        ),
        (2.0, 2.0, 3.0)
    );

    let mut limits = Limits::default();
    (
        limits.gap,
        limits.time_limit,
        limits.max_iterations,
        limits.cache_mb,
    ) = (1e-9, Some(600.0), Some(9), 1);
    let outcome = posed.solve(&Known, &limits)?;
    assert!(
        outcome.status() == Status::Converged
            && outcome.iterations() == 1
            && outcome.seconds() >= 0.0
    );
    assert_eq!(
        solve(&problem, &Broken, &limits).unwrap_err(),
        Error::new("no licence")
    );

    let given = Candidate::new().with_beta(vec![-0.5, 0.5]).with_bias(-2.0);
    let functions = [
        given.clone().with_weights(vec![1.0]),
        given.with_coefficients(vec![-0.5, 0.5]),
    ];
    for found in functions
        .map(|candidate| certify(&problem, &candidate, 1e-9))
        .iter()
        .chain([outcome.certificate()])
    {
        assert_eq!(
            (found.verdict(), found.note()),
            (Verdict::Certified, None::<&str>)
        );
        let ([least, greatest], beta, values) =
            (found.bias_interval(), found.beta(), found.decision_values());
        let numbers = [
            found.primal(),
            found.dual(),
            found.gap(),
            found.allowance(),
            found.bias(),
            least,
            greatest,
            beta[1],
            values[0],
        ];
        assert!(
            numbers
                .into_iter()
                .zip([0.5, 0.5, 0.0, 0.0, -2.0, -2.0, -2.0, 0.5, -1.0])
                .all(|(a, b)| is_near(a, b)),
            "{numbers:?}"
        );
    }

    let path = posed.path(f64::INFINITY, &Limits::default())?;
    let last = path.breakpoints().last().expect("the margin is reached");
    assert!(
        is_near(last.cost(), 0.5)
            && is_near(last.lambda(), 2.0)
            && last.gap() <= 1e-6
            && last.elbow() <= 2
    );
    assert!(path.end() == PathEnd::Complete && is_near(path.at(0.1)?.primal(), 0.18));
    Ok(())
}

#[test]
fn tuning_training_and_files() -> Result<()> {
    let (folder, backend, limits) = (
        tempfile::tempdir().map_err(Error::new)?,
        builtin_backend("auto")?,
        Limits::default(),
    );
    let [rows, texts, saved, exported] =
        ["rows.svm", "texts.csv", "model.json", "model.svm"].map(|name| folder.path().join(name));
    std::fs::write(&rows, "1 1:0\n1 1:1\n2 1:5\n2 1:6\n").map_err(Error::new)?;
    std::fs::write(&texts, "text,label\na cat,x\nthe dog,y\n").map_err(Error::new)?;
    let data = Dataset::read(&rows)?;
    assert!(data.read_alike(&rows)?.len() == 4 && !Dataset::read_texts(&texts)?.is_empty());

    let grid = Grid::new([1.0, 10.0])
        .with_kernels([Kernel::default()])
        .with_folds(2)
        .with_seed(7);
    let tuning = Spec::default()
        .with_cost(3.0)
        .with_multiclass(Multiclass::OneVsOne)
        .tune(&data, &grid, &*backend, &limits)?;
    let (trials, best) = (tuning.trials(), tuning.best());
    assert_eq!(
        (trials.len(), best.score(), best.standard_error()),
        (2, 1.0, 0.0)
    );
    assert_eq!(
        [tuning.verdict(), tuning.one_standard_error().verdict()],
        [Verdict::Certified; 2]
    );

    let model = best.spec().train(&data, &*backend, &limits)?;
    model.save(&saved)?;
    model.save_libsvm(&exported)?;
    assert_eq!(Model::load(&saved)?, model);
    let classes = model.classes();
    assert!(
        classes == ["1", "2"]
            && model.verdict() == Verdict::Certified
            && *model.kernel() == Kernel::default()
    );
    let predictions = model.predict(&model.read(&rows)?)?;
    let (labels, values) = (predictions.labels(), predictions.values());
    assert_eq!(
        (labels, values.shape(), predictions.score(&data)?),
        (vec!["1", "1", "2", "2"], (4, 1), 1.0)
    );
    Ok(())
}

#[test]
fn kernels_and_their_matrices() -> Result<()> {
    let own = Kernel::on_vectors("own", |x: &[f64], z: &[f64]| x[0] * z[0])?;
    let (data, spec) = (
        two_points()?,
        Spec::new(Kernel::parse_with("own + linear", &[own])?),
    );
    let matrix = GramMatrix::new(&spec, &data)?;
    let expected = DMatrix::from_row_slice(2, 2, &[2.0, 6.0, 6.0, 18.0]);
    assert_eq!(
        [matrix.values()?, matrix.against(&data)?],
        [expected.clone(), expected.clone()]
    );
    let features = matrix.features()?;
    assert!(is_near(
        (&features * features.transpose() - expected).norm(),
        0.0
    ));
    assert!(is_near(matrix.distances()?[(0, 1)], 8_f64.sqrt()));
    assert_eq!(
        matrix.nearest_class_mean(&data)?,
        ["a".to_owned(), "b".to_owned()]
    );
    let spectrum = matrix.spectrum()?;
    assert!(
        spectrum.is_psd()
            && spectrum.is_symmetric()
            && spectrum.witness().map(<[f64]>::len).is_none()
    );
    assert!(is_near(spectrum.eigenvalues()[0], 20.0) && spectrum.condition_number() > 1e10);
    assert_eq!(matrix.spectrum_within(1e-8)?.rank(), 1);

    let alike = Kernel::on_texts(
        "alike",
        |a: &str, b: &str| if a[..1] == b[..1] { 1.0 } else { 0.01 },
    )?;
    let texts = Dataset::from_texts(["ant", "ape", "bee", "bat"]);
    let clustering = GramMatrix::new(&Spec::new(alike), &texts)?.cluster(2, 0)?;
    let (found, eigenvalues, _) = (
        clustering.assignments(),
        clustering.eigenvalues(),
        clustering.notes(),
    );
    assert!(found[0] == found[1] && found[1] != found[2] && is_near(eigenvalues[0], 1.0));
    Ok(())
}
