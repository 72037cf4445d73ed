//! An answer in no solver's terms.

/// The function <w, phi(x)>, without its bias.
#[derive(Debug, Clone, PartialEq)]
pub enum Function {
    /// sum_i c_i k(x_i, x)
    Coefficients(Vec<f64>),
    /// w.x, over the Gram matrix's explicit features
    Weights(Vec<f64>),
}

/// The class, -1 or 1, that a decision value stands for. Every rule here gives 0 to the positive class.
pub fn class_of(value: f64) -> f64 {
    if value >= 0.0 { 1.0 } else { -1.0 }
}

/// A proposed answer to a [`Problem`](super::Problem): a dual point, a function, a bias, or any of them.
///
/// Without a function, the dual point's own is taken; without a bias, the best one for the function.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Candidate {
    pub(crate) beta: Option<Vec<f64>>,
    pub(crate) function: Option<Function>,
    pub(crate) bias: Option<f64>,
}

impl Candidate {
    /// A candidate with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the dual point, signed: beta_i = y_i alpha_i.
    pub fn with_beta(self, beta: Vec<f64>) -> Self {
        Self {
            beta: Some(beta),
            ..self
        }
    }

    /// Sets the function to sum_i c_i k(x_i, x).
    pub fn with_coefficients(self, coefficients: Vec<f64>) -> Self {
        Self {
            function: Some(Function::Coefficients(coefficients)),
            ..self
        }
    }

    /// Sets the function to w.x, for a problem with explicit features.
    pub fn with_weights(self, weights: Vec<f64>) -> Self {
        Self {
            function: Some(Function::Weights(weights)),
            ..self
        }
    }

    /// The dual point, signed.
    pub fn beta(&self) -> Option<&[f64]> {
        self.beta.as_deref()
    }

    /// The function's c_i, if it is given as sum_i c_i k(x_i, x).
    pub fn coefficients(&self) -> Option<&[f64]> {
        if let Some(Function::Coefficients(coefficients)) = &self.function {
            Some(coefficients)
        } else {
            None
        }
    }

    /// The function's w, if it is given by explicit features.
    pub fn weights(&self) -> Option<&[f64]> {
        if let Some(Function::Weights(weights)) = &self.function {
            Some(weights)
        } else {
            None
        }
    }

    /// The same with its dual point, its function and its bias multiplied by a factor.
    pub fn times(mut self, factor: f64) -> Self {
        let function = (self.function.iter_mut())
            .flat_map(|(Function::Coefficients(all) | Function::Weights(all))| all);
        let beta = self.beta.iter_mut().flatten();
        for number in beta.chain(function).chain(&mut self.bias) {
            *number *= factor;
        }
        self
    }

    /// Sets the bias.
    pub fn with_bias(self, bias: f64) -> Self {
        Self {
            bias: Some(bias),
            ..self
        }
    }
}
