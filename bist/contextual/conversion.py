"""Converting the layers of a BERT or a RoBERTa to an ONNX graph, quantised to int8."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bist.contextual.weights import MappedWeights
from bist.core.arrays import Floats, Indices
from bist.onnx.graph import CONTRIBUTED, Graph, Value
from bist.onnx.wire import INDEX

Config = Mapping[str, Any]  # a Hugging Face config.json
Affine = Callable[[Value, Floats, Floats], Value]  # (input, matrix, bias) -> output, in a graph


class GraphInputs(NamedTuple):
    """A batch of sequences of one length, as a converted graph reads it."""

    states: Floats  # (sequences * length, width)
    attention_shape: Indices  # [sequences, length, 3, heads, -1]; 3 is query, key and value


class BertConverter:
    """Layers are numbered like Hugging Face's hidden states: 0 is the normalised embeddings."""

    def __init__(self, weights: MappedWeights, config: Config) -> None:
        self._weights = weights
        self._config = config

    def convert(self, layers: list[int], calibration: list[GraphInputs], quantised: bool) -> bytes:
        """Return a serialised graph from `GraphInputs` to the mean of the states of `layers`."""
        graph = Graph()
        x = graph.input(2)
        attention_shape = graph.input(1, INDEX)
        averaged = []
        for layer in range(max(layers) + 1):
            input_maxima, calibration = self._calibrate(layer, calibration)
            affine: Affine = graph.exact_affine
            if quantised:  # the layer adds its affine maps in the same order as in `_calibrate`
                affine = partial(_smoothed_affine, graph, iter(input_maxima))
            x = self._add_layer(graph, layer, x, attention_shape, affine)
            if layer in layers:
                averaged.append(x)
        return graph.serialised(graph("Mean", *averaged))

    def _calibrate(
        self, layer: int, batches: list[GraphInputs]
    ) -> tuple[list[Floats], list[GraphInputs]]:
        """Run one layer in floats.

        Return the largest absolute input in each channel, for each of the layer's affine maps in
        order, and the layer's outputs, which calibrate the next layer.
        """
        graph = Graph()
        maximum_nodes = []

        def observed_affine(x: Value, matrix: Floats, bias: Floats) -> Value:
            maximum_nodes.append(graph("ReduceMax", graph("Abs", x), axes=[0], keepdims=0))
            return graph.exact_affine(x, matrix, bias)

        x = graph.input(2)
        attention_shape = graph.input(1, INDEX)
        output = self._add_layer(graph, layer, x, attention_shape, observed_affine)
        run = graph.compile(output, *maximum_nodes)

        outputs = []
        maxima_by_batch = []
        for batch in batches:
            states, *maxima = run(*batch)
            outputs.append(GraphInputs(states, batch.attention_shape))
            maxima_by_batch.append(maxima)
        maxima_by_affine = zip(*maxima_by_batch, strict=True)
        return [np.max(maxima, axis=0) for maxima in maxima_by_affine], outputs

    def _add_layer(
        self, graph: Graph, layer: int, x: Value, attention_shape: Value, affine: Affine
    ) -> Value:
        if layer == 0:
            return self._add_norm(graph, "embeddings.LayerNorm", x)
        prefix = f"encoder.layer.{layer - 1}"
        attended = self._add_attention(graph, f"{prefix}.attention", x, attention_shape, affine)
        x = self._add_norm(graph, f"{prefix}.attention.output.LayerNorm", graph("Add", x, attended))

        inner = affine(x, *self._weight_and_bias(f"{prefix}.intermediate.dense"))
        inner = graph("Gelu", inner, domain=CONTRIBUTED)
        output = affine(inner, *self._weight_and_bias(f"{prefix}.output.dense"))
        return self._add_norm(graph, f"{prefix}.output.LayerNorm", graph("Add", x, output))

    def _add_attention(
        self, graph: Graph, name: str, x: Value, attention_shape: Value, affine: Affine
    ) -> Value:
        width = self._config["hidden_size"]
        head_width = width / self._config["num_attention_heads"]

        # One product gives queries, keys and values. The scores' scale is folded into the queries.
        query_matrix, query_bias = self._weight_and_bias(f"{name}.self.query")
        key_matrix, key_bias = self._weight_and_bias(f"{name}.self.key")
        value_matrix, value_bias = self._weight_and_bias(f"{name}.self.value")
        scale = np.float32(np.sqrt(head_width))
        matrix = np.concatenate([query_matrix / scale, key_matrix, value_matrix])
        bias = np.concatenate([query_bias / scale, key_bias, value_bias])
        projected = graph("Reshape", affine(x, matrix, bias), attention_shape)

        # (3, sequences, heads, length, head width)
        by_head = graph("Transpose", projected, perm=[2, 0, 3, 1, 4])
        queries = graph("Gather", by_head, np.int64(0))
        keys = graph("Gather", by_head, np.int64(1))
        values = graph("Gather", by_head, np.int64(2))
        scores = graph("MatMul", queries, graph("Transpose", keys, perm=[0, 1, 3, 2]))
        attended = graph("MatMul", graph("Softmax", scores), values)

        # Back to (sequences * length, width).
        attended = graph("Transpose", attended, perm=[0, 2, 1, 3])
        attended = graph("Reshape", attended, [-1, width])
        return affine(attended, *self._weight_and_bias(f"{name}.output.dense"))

    def _add_norm(self, graph: Graph, name: str, x: Value) -> Value:
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        return graph("LayerNormalization", x, *self._weight_and_bias(name), epsilon=epsilon)

    def _weight_and_bias(self, name: str) -> tuple[Floats, Floats]:
        return self._weights.read(f"{name}.weight"), self._weights.read(f"{name}.bias")


def _smoothed_affine(
    graph: Graph, input_maxima: Iterator[Floats], x: Value, matrix: Floats, bias: Floats
) -> Value:
    """Add an int8 affine map, using the next of `input_maxima` as the range of its input channels.

    A few channels are far larger than the rest, and would take up the whole int8 range.
    SmoothQuant (Xiao et al., 2023) moves half of such an outlier's scale into the weights.
    """
    weight_maxima = np.abs(matrix).max(axis=0)
    factors = np.sqrt((next(input_maxima) + 1e-5) / (weight_maxima + 1e-5))
    return graph.quantised_affine(graph("Mul", x, 1 / factors), matrix * factors, bias)
