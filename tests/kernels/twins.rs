//! Vector kernels and closure rules by their definitions, which share no code with the library.

use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;

#[derive(Debug, Clone)]
pub enum Twin {
    Linear,
    Poly(i32, f64, f64),
    Rbf(f64),
    Laplacian(f64),
    Cosine,
    Circle,
    Sum(Box<Twin>, Box<Twin>),
    Product(Box<Twin>, Box<Twin>),
    Times(f64, Box<Twin>),
    Plus(Box<Twin>, f64),
    Power(Box<Twin>, i32),
    Exp(Box<Twin>),
    Normalize(Box<Twin>),
    Gaussian(Box<Twin>, f64),
}

impl Twin {
    pub fn expression(&self) -> String {
        match self {
            Self::Linear => "linear".into(),
            Self::Poly(degree, gamma, coef0) => {
                format!("poly(degree={degree}, gamma={gamma}, coef0={coef0})")
            }
            Self::Rbf(gamma) => format!("rbf(gamma={gamma})"),
            Self::Laplacian(gamma) => format!("laplacian(gamma={gamma})"),
            Self::Cosine => "cosine".into(),
            Self::Circle => "circle".into(),
            Self::Sum(a, b) => format!("({} + {})", a.expression(), b.expression()),
            Self::Product(a, b) => format!("({} * {})", a.expression(), b.expression()),
            Self::Times(weight, k) => format!("({weight} * {})", k.expression()),
            Self::Plus(k, constant) => format!("({} + {constant})", k.expression()),
            Self::Power(k, power) => format!("({}^{power})", k.expression()),
            Self::Exp(k) => format!("exp(normalize({}))", k.expression()),
            Self::Normalize(k) => format!("normalize({})", k.expression()),
            Self::Gaussian(k, gamma) => format!("gaussian({}, gamma={gamma})", k.expression()),
        }
    }

    fn value(&self, x: &DVector<f64>, z: &DVector<f64>) -> f64 {
        let normalized = |k: &Self| match k.value(x, x) * k.value(z, z) {
            0.0 => 0.0,
            product => k.value(x, z) / product.sqrt(),
        };
        match self {
            Self::Linear => x.dot(z),
            Self::Poly(degree, gamma, coef0) => (gamma * x.dot(z) + coef0).powi(*degree),
            Self::Rbf(gamma) => (-gamma * (x - z).norm_squared()).exp(),
            Self::Laplacian(gamma) => (-gamma * (x - z).abs().sum()).exp(),
            Self::Cosine => normalized(&Self::Linear),
            Self::Circle => x.norm_squared() * z.norm_squared() + x.dot(z),
            Self::Sum(a, b) => a.value(x, z) + b.value(x, z),
            Self::Product(a, b) => a.value(x, z) * b.value(x, z),
            Self::Times(weight, k) => weight * k.value(x, z),
            Self::Plus(k, constant) => k.value(x, z) + constant,
            Self::Power(k, power) => k.value(x, z).powi(*power),
            Self::Exp(k) => normalized(k).exp(),
            Self::Normalize(k) => normalized(k),
            Self::Gaussian(k, gamma) => {
                (-gamma * (k.value(x, x) + k.value(z, z) - 2.0 * k.value(x, z))).exp()
            }
        }
    }

    pub fn matrix(&self, rows: &DMatrix<f64>, columns: &DMatrix<f64>) -> DMatrix<f64> {
        let entry = |i, j| self.value(&rows.row(i).transpose(), &columns.row(j).transpose());
        DMatrix::from_fn(rows.nrows(), columns.nrows(), entry)
    }
}

pub fn compositions() -> impl Strategy<Value = Twin> {
    let weight = || 0.1..1.5;
    let named = prop_oneof![
        Just(Twin::Linear),
        (1..4, weight(), prop_oneof![Just(0.0), weight()])
            .prop_map(|(d, gamma, coef0)| Twin::Poly(d, gamma, coef0)),
        weight().prop_map(Twin::Rbf),
        weight().prop_map(Twin::Laplacian),
        Just(Twin::Cosine),
        Just(Twin::Circle),
    ];
    named.prop_recursive(3, 8, 2, move |inner| {
        let part = || inner.clone().prop_map(Box::new);
        prop_oneof![
            (part(), part()).prop_map(|(a, b)| Twin::Sum(a, b)),
            (part(), part()).prop_map(|(a, b)| Twin::Product(a, b)),
            (weight(), part()).prop_map(|(weight, k)| Twin::Times(weight, k)),
            (part(), weight()).prop_map(|(k, constant)| Twin::Plus(k, constant)),
            (part(), 1..4).prop_map(|(k, power)| Twin::Power(k, power)),
            part().prop_map(Twin::Exp),
            part().prop_map(Twin::Normalize),
            (part(), weight()).prop_map(|(k, gamma)| Twin::Gaussian(k, gamma)),
        ]
    })
}
