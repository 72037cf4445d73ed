//! The kernels that have the tuned path.

/// The function of two vectors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// x.z
    Linear,
    /// (gamma x.z + coef0)^degree, with gamma > 0 and coef0 >= 0.
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    /// exp(-gamma |x - z|^2), with gamma > 0.
    Gaussian { gamma: f64 },
}

impl Shape {
    pub(super) fn gaussian_gamma(self) -> Option<f64> {
        match self {
            Self::Gaussian { gamma } => Some(gamma),
            Self::Linear | Self::Polynomial { .. } => None,
        }
    }

    /// The degree, gamma and coef0 of any shape but the Gaussian.
    pub(super) fn as_polynomial(self) -> Option<(u32, f64, f64)> {
        match self {
            Self::Linear => Some((1, 1.0, 0.0)),
            Self::Polynomial {
                degree,
                gamma,
                coef0,
            } => Some((degree, gamma, coef0)),
            Self::Gaussian { .. } => None,
        }
    }
}
