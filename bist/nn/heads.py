"""Beyond the paper: a further column, predicted from the parser's own word vectors."""

from bist.analysis.columns import gold_classes
from bist.core.settings import Settings
from bist.core.vocab import Indices, Vocabulary, numbered
from bist.formats.modelfile import head_name
from bist.nn.backend import Expression, gather
from bist.nn.encoder import EncodedBatch
from bist.nn.layers import MLP
from bist.nn.losses import Loss, cross_entropy
from bist.nn.weights import Weights


class ColumnHead:
    def __init__(
        self, column: str, weights: Weights, settings: Settings, vocabulary: Vocabulary
    ) -> None:
        classes = getattr(vocabulary, column)
        self._column, self._ids = column, numbered(classes)
        self._mlp = MLP(weights, head_name(column), settings, 2 * settings.lstm_dim, len(classes))

    def __call__(self, encoded: EncodedBatch, tokens: Indices) -> Expression:
        return self._mlp(gather(encoded.vectors, tokens))

    def losses(self, encoded: EncodedBatch) -> list[Loss]:
        batch = encoded.batch
        gold = [value for e in batch.examples for value in gold_classes(self._column, e)]
        if not (given := [word for word, value in enumerate(gold) if value in self._ids]):
            return []
        loss = cross_entropy(self(encoded, batch.words[given]), [self._ids[gold[w]] for w in given])
        return [loss._replace(terms=0)]  # the parser alone sets the pace of updates
