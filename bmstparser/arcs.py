"""The score of an arc, from the BiLSTM vectors of its head and its dependent.

Both scorers first `project` every token, once as a head and once as a dependent. Then they score
either some `pairs` of these projections, or the whole `grid` of all heads and all dependents.
"""

from bist.core.settings import Shape
from bist.nn.backend import Expression, as_batch, as_matrix, dy, product
from bist.nn.layers import ACTIVATIONS, Linear, MLPTop
from bist.nn.weights import Weights


class MLPArcs:
    """The paper's MLP(v_h ∘ v_m), for the head h and the modifier, or dependent, m.

    Its first layer is factored into W1 v_h + W2 v_m (section 5, "Speed improvements").
    """

    def __init__(self, weights: Weights, shape: Shape) -> None:
        vector_size = 2 * shape.lstm_dim
        self._head = weights.matrix("arcs.head", shape.hidden, vector_size)
        self._dependent = Linear(weights, "arcs.dependent", vector_size, shape.hidden)
        self._top = MLPTop(weights, "arcs", shape, 1)
        self.floats_per_pair = 2 * (shape.hidden + shape.hidden2 + 1)  # that the graph keeps

    def project(self, vectors: Expression) -> tuple[Expression, Expression]:
        """Return the tokens as heads and as dependents, each (hidden,) x tokens."""
        return product(self._head, vectors), self._dependent(vectors)

    def pairs(self, heads: Expression, dependents: Expression) -> Expression:
        """Score n arcs: (hidden,) x n and (hidden,) x n  ->  (1,) x n."""
        return self._top(heads + dependents)

    def grid(self, heads: Expression, dependents: Expression) -> Expression:
        """Score all arcs: (hidden,) x h and (hidden,) x d  ->  (h,) x d."""
        (hidden, *_), head_count = heads.dim()
        first_layer = dy.colwise_add(as_matrix(heads), dependents)  # (hidden, h) x d
        scores = self._top(as_batch(first_layer, hidden))  # (1,) x (h * d)
        return as_batch(scores, head_count)


class BiaffineArcs:
    """Beyond the paper: the biaffine score h · (U m + u) of Dozat and Manning (2017).

    Here h and m are hidden layers over the two vectors. The methods are those of `MLPArcs`.
    """

    def __init__(self, weights: Weights, shape: Shape) -> None:
        vector_size = 2 * shape.lstm_dim
        self._activation = ACTIVATIONS[shape.activation]
        self._head = Linear(weights, "arcs.head", vector_size, shape.hidden)
        self._dependent = Linear(weights, "arcs.dependent", vector_size, shape.hidden)
        self._biaffine_form = Linear(weights, "arcs.form", shape.hidden, shape.hidden)  # U and u
        self.floats_per_pair = 2

    def project(self, vectors: Expression) -> tuple[Expression, Expression]:
        dependents = self._biaffine_form(self._activation(self._dependent(vectors)))
        heads = self._activation(self._head(vectors))
        return heads, dependents

    def pairs(self, heads: Expression, dependents: Expression) -> Expression:
        return dy.sum_elems(dy.cmult(heads, dependents))

    def grid(self, heads: Expression, dependents: Expression) -> Expression:
        return product(dy.transpose(as_matrix(heads)), dependents)
