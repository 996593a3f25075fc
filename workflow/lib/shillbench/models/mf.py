"""Biased matrix factorisation (Koren, Bell & Volinsky 2009), as in Surprise's SVD.

    score(u, i) = mean + b_u + b_i + p_u . q_i

`SgdModel` has the settings and the update rule.
"""

from shillbench.models.shared.sgd import SgdModel


class Mf(SgdModel):
    """Biased matrix factorisation with squared loss, fitted by stochastic gradient descent."""
