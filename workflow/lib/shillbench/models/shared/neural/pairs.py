"""Differentiable products over (user, item) pairs, in O(pairs x width) time and O(pairs) memory.

They use `embedding_bag`, which on a processor is six times as fast as a sparse tensor's product.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from shillbench.core.arrays import Index, grouping, starts
from shillbench.models.shared.neural.training import Tensor


class Pairs:
    """The places of a sparse matrix's entries, sorted by row. A place may come more than once."""

    def __init__(self, row: Index, column: Index, shape: tuple[int, int], device: str) -> None:
        self._row, self._column, self._shape, self._device = row, column, shape, device
        self.row, self.column = self._tensor(row), self._tensor(column)
        self._start = self._tensor(np.searchsorted(row, np.arange(shape[0], dtype=row.dtype)))

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """The matrix that has these constant values, times a dense one."""
        return _Product.apply(self, values, dense)

    def dots(self, p: Tensor, q: Tensor) -> Tensor:
        """p[row] . q[column] for each pair."""
        return _Dots.apply(self, p, q)

    def row_sums(self, values: Tensor, dense: Tensor) -> Tensor:
        """For each row, the sum of value x dense[column] over its pairs."""
        return _bag(self.column, self._start, values, dense)

    def column_sums(self, values: Tensor, dense: Tensor) -> Tensor:
        """For each column, the sum of value x dense[row] over its pairs."""
        order, row, start = self._by_column
        return _bag(row, start, values.index_select(0, order), dense)

    @cached_property
    def _by_column(self) -> tuple[Tensor, ...]:
        order = grouping(self._column, self._shape[1])
        start = starts(np.bincount(self._column, minlength=self._shape[1]))[:-1]
        return tuple(map(self._tensor, (order, self._row[order], start)))

    def _tensor(self, index: Any) -> Tensor:
        return torch.from_numpy(index.astype(np.int64)).to(self._device)


def squares(rows: Tensor, index: Tensor) -> Tensor:
    """The sum of the squares of rows[index], without copying them."""
    return torch.bincount(index, minlength=len(rows)).float() @ rows.square().sum(1)


def _bag(index: Tensor, start: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    return torch.nn.functional.embedding_bag(
        index, dense.detach().contiguous(), start, mode="sum", per_sample_weights=values
    )


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, pairs: Pairs, values: Tensor, dense: Tensor) -> Tensor:
        context.pairs, context.values = pairs, values
        return pairs.row_sums(values, dense)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        return None, None, context.pairs.column_sums(context.values, gradient)


class _Dots(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, pairs: Pairs, p: Tensor, q: Tensor) -> Tensor:
        context.pairs = pairs
        context.save_for_backward(p, q)
        # The dots are the derivative of p . row_sums(values, q) by the values, for which PyTorch
        # has a kernel that copies no rows.
        with torch.enable_grad():
            values = p.new_ones(len(pairs.row)).requires_grad_()
            return torch.autograd.grad(pairs.row_sums(values, q), values, p.detach())[0]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        (p, q), pairs, values = context.saved_tensors, context.pairs, gradient.contiguous()
        return None, pairs.row_sums(values, q), pairs.column_sums(values, p)
