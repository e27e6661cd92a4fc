import numpy as np

from ccg.search.astar.agenda import starts
from training.syntax.corpora import load_corpus
from training.syntax.substitution import Substitution
from training.syntax.tagger import head_words


def test_variants_are_trees_whose_words_keep_like_heads():
    train = load_corpus("sample").train
    lengths = np.array([len(example.tokens) for example in train])
    heads = np.concatenate([head_words(example.derivation) for example in train])
    pos = np.concatenate([example.pos for example in train])
    vary = Substitution([example.derivation for example in train], lengths, heads)
    rng = np.random.default_rng(0)
    assert all(map(np.array_equal, vary(0.0, 64, rng), (lengths, np.arange(len(heads)), heads)))

    def attachments(lengths, tokens, heads):
        above = tokens[heads + np.repeat(starts(lengths)[:-1], lengths)]
        return set(zip(pos[tokens], pos[above], strict=True))

    sizes, tokens, varied = vary(1.0, lengths.max(), rng)
    assert (sizes != lengths).sum() > 5 and sizes.max() <= lengths.max()
    assert attachments(sizes, tokens, varied) <= attachments(lengths, np.arange(len(pos)), heads)
    for own in np.split(varied, starts(sizes)[1:-1]):
        for _ in range(6):
            own = own[own]
        assert len(set(own)) == 1  # Every word reaches the one root.
