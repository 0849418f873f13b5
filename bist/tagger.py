"""Beyond the paper: UPOS predicted from the parser's own word vectors."""

from bist.backend import best_rows, gather
from bist.encoder import Encoding
from bist.layers import MLP
from bist.losses import Loss, cross_entropy
from bist.settings import Settings
from bist.vocab import Vocabulary, numbered
from bist.weights import Weights


class Tagger:
    def __init__(self, weights: Weights, settings: Settings, vocabulary: Vocabulary) -> None:
        self._tags = vocabulary.upos
        self._ids = numbered(self._tags)
        self._scores = MLP(weights, "tagger", settings, 2 * settings.lstm_dim, len(self._tags))

    def losses(self, encoding: Encoding) -> list[Loss]:
        gold = [tag for example in encoding.batch.examples for tag in example.upos]
        tagged = [word for word, tag in enumerate(gold) if tag in self._ids]
        if not tagged:
            return []
        scores = self._scores(gather(encoding.vectors, encoding.batch.words[tagged]))
        loss = cross_entropy(scores, [self._ids[gold[word]] for word in tagged])
        return [loss._replace(terms=0)]  # the parser alone sets the pace of updates

    def tags(self, encoding: Encoding) -> list[list[str]]:
        best = best_rows(self._scores(gather(encoding.vectors, encoding.batch.words)))
        return encoding.batch.by_sentence([self._tags[tag] for tag in best])
