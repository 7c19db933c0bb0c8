"""Exponential families: models of readings whose parameters are unknown."""

from noisect.noise.families import Bernoulli, Exponential, Family, Poisson
from noisect.noise.gaussians import Gaussian, MultivariateGaussian

__all__ = ["Bernoulli", "Exponential", "Family", "Gaussian", "MultivariateGaussian", "Poisson"]
