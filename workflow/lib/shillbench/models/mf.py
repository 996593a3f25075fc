"""Biased matrix factorisation (Koren, Bell & Volinsky 2009), as in Surprise's SVD."""

from shillbench.models.shared.sgd import SgdModel


class Mf(SgdModel):
    """Biased matrix factorisation with squared loss, fitted by stochastic gradient descent."""
