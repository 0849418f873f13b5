"""Arc scorers. Each projects every word once as a head and once as a dependent, then pairs them."""

from bist.core.settings import Shape
from bist.nn.backend import Expression, as_batch, as_matrix, dy, product
from bist.nn.layers import ACTIVATIONS, Linear, MLPTop
from bist.nn.weights import Weights


class MLPArcs:
    """The paper's MLP(v_h . v_m), its first layer factored into W1 v_h + W2 v_m."""

    def __init__(self, weights: Weights, shape: Shape) -> None:
        size = 2 * shape.lstm_dim
        self._head = weights.matrix("arcs.head", shape.hidden, size)
        self._dependent = Linear(weights, "arcs.dependent", size, shape.hidden)
        self._top = MLPTop(weights, "arcs", shape, 1)
        self.floats_per_pair = 2 * (shape.hidden + shape.hidden2 + 1)

    def project(self, vectors: Expression) -> tuple[Expression, Expression]:
        """The tokens as heads and as dependents, each (hidden,) x tokens."""
        return product(self._head, vectors), self._dependent(vectors)

    def pairs(self, heads: Expression, dependents: Expression) -> Expression:
        """(hidden,) x n, twice  ->  (1,) x n"""
        return self._top(heads + dependents)

    def grid(self, heads: Expression, dependents: Expression) -> Expression:
        """(hidden,) x h and (hidden,) x d  ->  (h,) x d"""
        (hidden, *_), count = heads.dim()
        sums = as_batch(dy.colwise_add(as_matrix(heads), dependents), hidden)
        return as_batch(self._top(sums), count)


class BiaffineArcs:
    """Beyond the paper: h . (U m + u), after Dozat and Manning (2017). The shapes are the same."""

    def __init__(self, weights: Weights, shape: Shape) -> None:
        size = 2 * shape.lstm_dim
        self._activation = ACTIVATIONS[shape.activation]
        self._head = Linear(weights, "arcs.head", size, shape.hidden)
        self._dependent = Linear(weights, "arcs.dependent", size, shape.hidden)
        self._form = Linear(weights, "arcs.form", shape.hidden, shape.hidden)
        self.floats_per_pair = 2

    def project(self, vectors: Expression) -> tuple[Expression, Expression]:
        dependents = self._form(self._activation(self._dependent(vectors)))
        return self._activation(self._head(vectors)), dependents

    def pairs(self, heads: Expression, dependents: Expression) -> Expression:
        return dy.sum_elems(dy.cmult(heads, dependents))

    def grid(self, heads: Expression, dependents: Expression) -> Expression:
        return product(dy.transpose(as_matrix(heads)), dependents)
