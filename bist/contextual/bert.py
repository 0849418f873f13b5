"""BERT's and RoBERTa's families on ONNX Runtime, in 8 bits, converted once and kept on disk."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from bist.contextual.weights import MappedWeights, fingerprint
from bist.core.arrays import Floats, Indices
from bist.formats.output import atomic_output, cache_folder, write_text
from bist.onnx.graph import CONTRIBUTED, Graph, Value, compiled
from bist.onnx.wire import INDEX

Config = Mapping[str, Any]
Product = Callable[[Value, Floats, Floats], Value]  # of an input, a matrix and a bias

_CONVERSION = 1  # raise it when a converted file would differ
# Their activations show which input channels are outliers.
_SAMPLES = [
    "The ferry left the harbour at 7:45, before we had found our tickets.",
    '"Why didn\'t you call?" she asked. Nobody knows (see page 12)!',
    "Die Regierung hat gestern einen neuen Plan für den Ausbau der Häfen vorgestellt.",
    "El año pasado, los vecinos decidieron comprarlo sin pedir ayuda a nadie.",
    "Nous n'avons pas encore reçu la lettre qu'elle nous a envoyée.",
    "Вчера вечером мы долго говорили о том, что делать дальше.",
    "Huomenna lähdemme aikaisin, jos sää on hyvä.",
    "وصلت السفينة إلى الميناء في الصباح الباكر.",
    "सरकार ने कल नई योजना की घोषणा की।",
    "他们昨天在北京讨论了环境问题。",
    "駅の近くで新しい本を買いました。",
]


class BertEncoder:
    batch_subwords = 400  # more would not stay in the processor's cache

    def __init__(
        self, folder: Path, config: Config, layers: list[int], by_word: bool, rounded: bool = True
    ) -> None:
        self._config, self._layers = config, layers
        self._weights = MappedWeights(source := folder / "model.safetensors")
        self.tokeniser = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokeniser.no_padding()
        self.tokeniser.no_truncation()
        if by_word and hasattr(self.tokeniser.pre_tokenizer, "add_prefix_space"):
            self.tokeniser.pre_tokenizer.add_prefix_space = True
        # RoBERTa's positions start after the padding's.
        self._first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1

        status = source.stat()
        state = str(source.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        key = json.dumps([_CONVERSION, state, config, layers, rounded])
        path = cache_folder("transformers") / hashlib.sha256(key.encode()).hexdigest()[:32]
        # Processes that convert at the same time write the same bytes, each atomically.
        record = path.with_suffix(".txt")
        if not (
            path.exists() and record.exists() and f" {path.stat().st_size}\n" in record.read_text()
        ):
            with atomic_output(path) as stream:
                size = stream.write(self._converted(rounded))
            write_text(record, [f"{fingerprint(self._weights.in_order(max(1, *layers)))} {size}\n"])
        self.fingerprint = record.read_text().split()[0]
        self._run = compiled(str(path), has_pool=True)

    @staticmethod
    def fits(folder: Path, config: Config) -> bool:
        return (
            config.get("model_type") in ("bert", "roberta", "xlm-roberta", "camembert")
            and config.get("hidden_act", "gelu") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not (config.get("is_decoder") or config.get("quantization_config"))
            and all((folder / name).exists() for name in ("model.safetensors", "tokenizer.json"))
        )

    def __call__(self, subwords: Indices) -> Floats:
        states: Floats = self._run(*self._inputs(subwords))[0]
        return states.reshape(*subwords.shape, -1)

    def _inputs(self, subwords: Indices) -> tuple[Floats, Indices]:
        """(subwords of all sequences, width), and the shape that parts them for attention."""
        positions = slice(self._first, self._first + subwords.shape[1])
        x = self._weights("embeddings.word_embeddings.weight", subwords)
        x += self._weights("embeddings.position_embeddings.weight", positions)
        x += self._weights("embeddings.token_type_embeddings.weight", 0)
        shape = *subwords.shape, 3, self._config["num_attention_heads"], -1
        return x.reshape(subwords.size, -1), np.array(shape, np.int64)

    def _converted(self, rounded: bool) -> bytes:
        graph = Graph()
        x, shape = graph.input(2), graph.input(1, INDEX)
        longest = self._config["max_position_embeddings"] - self._first
        encoded = (self.tokeniser.encode(text).ids[:longest] for text in _SAMPLES)
        samples = [list(self._inputs(np.array([ids]))) for ids in encoded]

        def smoothed(x: Value, matrix: Floats, bias: Floats) -> Value:
            """SmoothQuant (Xiao et al., 2023) moves half of an outlier into the weights."""
            factors = np.sqrt((largest.pop(0) + 1e-5) / (np.abs(matrix).max(axis=0) + 1e-5))
            return graph.rounded_affine(graph("Mul", x, 1 / factors), matrix * factors, bias)

        states = []
        for number in range(max(self._layers) + 1):
            largest = self._largest_inputs(number, samples)
            x = self._layer(graph, x, shape, number, smoothed if rounded else graph.exact_affine)
            states += [x] if number in self._layers else []
        return graph.serialised(graph("Mean", *states))

    def _largest_inputs(self, number: int, samples: list[list[Any]]) -> list[Floats]:
        """Of each product of a layer, by channel. The samples move on to the next layer."""
        graph, inputs = Graph(), []

        def watched(x: Value, matrix: Floats, bias: Floats) -> Value:
            inputs.append(graph("ReduceMax", graph("Abs", x), axes=[0], keepdims=0))
            return graph.exact_affine(x, matrix, bias)

        output = self._layer(graph, graph.input(2), graph.input(1, INDEX), number, watched)
        run, seen = graph.compile(output, *inputs), []
        for sample in samples:
            sample[0], *largest = run(*sample)
            seen.append(largest)
        return [np.max(own, axis=0) for own in zip(*seen, strict=True)]

    def _layer(self, graph: Graph, x: Value, shape: Value, number: int, product: Product) -> Value:
        """Layer 0 only normalises the embeddings."""
        prefix = f"encoder.layer.{number - 1}." if number else "embeddings."
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]

        def arrays(name: str) -> tuple[Floats, Floats]:
            return self._weights(f"{prefix}{name}.weight"), self._weights(f"{prefix}{name}.bias")

        def normalised(x: Value, name: str) -> Value:
            epsilon = float(self._config.get("layer_norm_eps", 1e-12))
            return graph("LayerNormalization", x, *arrays(name + "LayerNorm"), epsilon=epsilon)

        if not number:
            return normalised(x, "")
        query, key, value = (arrays(f"attention.self.{n}") for n in ("query", "key", "value"))
        scaled = [array / np.float32(np.sqrt(width / heads)) for array in query]
        matrix, bias = map(np.concatenate, zip(scaled, key, value, strict=True))
        # (3, sequences, heads, subwords, width / heads)
        parts = graph(
            "Transpose", graph("Reshape", product(x, matrix, bias), shape), perm=[2, 0, 3, 1, 4]
        )
        queries, keys, values = (graph("Gather", parts, np.int64(part)) for part in range(3))
        scores = graph("MatMul", queries, graph("Transpose", keys, perm=[0, 1, 3, 2]))
        mixed = graph("MatMul", graph("Softmax", scores), values)
        mixed = graph("Reshape", graph("Transpose", mixed, perm=[0, 2, 1, 3]), [-1, width])
        x = graph("Add", x, product(mixed, *arrays("attention.output.dense")))
        x = normalised(x, "attention.output.")
        inner = graph("Gelu", product(x, *arrays("intermediate.dense")), domain=CONTRIBUTED)
        return normalised(graph("Add", x, product(inner, *arrays("output.dense"))), "output.")
