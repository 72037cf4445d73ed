//! A crate that depends on the packaged library.

use dualgap::{Dataset, Limits, Scaling, Spec, Verdict, builtin_backend};

#[test]
fn every_route_that_was_built_is_certified() -> dualgap::Result<()> {
    let data = Dataset::read("generator:moons(rows=40)")?;
    let posed = Spec::new("rbf(gamma=1)".parse()?)
        .with_scaling(Scaling::Standard)
        .pose(&data)?;
    assert_eq!(builtin_backend("osqp-dual").is_ok(), cfg!(feature = "osqp"));
    for name in ["smo", "clarabel-dual"]
        .into_iter()
        .chain(cfg!(feature = "osqp").then_some("osqp-dual"))
    {
        let outcome = posed.solve(&*builtin_backend(name)?, &Limits::default())?;
        assert_eq!(
            outcome.certificate().verdict(),
            Verdict::Certified,
            "{name}"
        );
    }
    Ok(())
}
