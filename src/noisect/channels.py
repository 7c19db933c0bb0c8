"""Models of known noise, with their likelihoods, samples and capacities."""

from noisect.published.channels import BinaryErasure, BinarySymmetric, Channel, Discrete, Normal, Z
from noisect.published.distributions import FromDistributions

__all__ = [
    "BinaryErasure",
    "BinarySymmetric",
    "Channel",
    "Discrete",
    "FromDistributions",
    "Normal",
    "Z",
]
