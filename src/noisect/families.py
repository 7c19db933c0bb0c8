"""Exponential families: models of readings whose parameters are unknown."""

from noisect.published.families import Bernoulli, Exponential, Family, Poisson
from noisect.published.gaussians import Gaussian, MultivariateGaussian

__all__ = ["Bernoulli", "Exponential", "Family", "Gaussian", "MultivariateGaussian", "Poisson"]
