import jax.numpy as jnp
import numpy as np
import pytest

from ccg.errors import CcgError
from experiments.build_syntax import get_config
from models.layers.transformer import load_pretrained
from training.core.workdir import Workdir
from training.distillation.stages import DistilledStages, tagging_accuracy
from training.distillation.student import Text
from training.syntax.corpora import Tagged, load_corpus

CORPUS = load_corpus("sample")


def test_a_sentence_reads_the_same_wherever_it_is_in_a_row(encoder_folder):
    encoder, pieces = load_pretrained(str(encoder_folder))
    sentence, other = pieces(["the", "farmers", "slept"]), pieces(["Anna", "laughed"])
    assert (sentence != 0).sum(1).tolist() == [1, 2, 1]
    ids = np.zeros((3, 8, pieces.width), np.int32)
    ids[0, :3], ids[1, :2], ids[1, 3:6], ids[2, :3] = sentence, other, sentence, sentence[::-1]
    states = np.asarray(encoder(jnp.asarray(ids)))
    np.testing.assert_allclose(states[0, :3], states[1, 3:6], atol=1e-4)
    assert not np.allclose(states[0, 1], states[2, 1], atol=1e-3)  # Its context counts.
    assert not states[0, 3:].any()


def test_a_folder_without_weights_is_refused(tmp_path):
    with pytest.raises(CcgError, match="config.json"):
        load_pretrained(str(tmp_path))


def test_swapped_words_are_alike():
    rng = np.random.default_rng(0)
    common = [[f"w{n}"] * 9 for n in range(200)]
    text = Text([[*common, ["quickly", "slowly", "Paris", "Lima", "!"]]], rng)
    row = np.array([text.words.index(word) + 1 for word in ("w1", "quickly", "Lima", "!")] + [0])
    swapped = text.swap(np.tile(row, (50, 1)), 1.0, rng)
    assert [{["", *text.words][at] for at in column} for column in swapped.T] == [
        *({"w1"}, {"quickly", "slowly"}, {"Paris", "Lima"}, {"!"}, {""})
    ]


def test_the_student_learns_from_the_teacher_alone(encoder_folder, tmp_path):
    config = get_config()
    config.grammar.min_tag_count = 1
    config.tagger.words.update(min_word_count=1, min_feature_count=1, dictionary=False)
    config.tagger.encoder.update(word_size=16, feature_size=4, hidden_size=16, layers=1)
    config.tagger.update(attention_size=8, hidden_size=32, learning_rate=0.02)
    config.teacher.update(encoder=str(encoder_folder), attention_size=8, hidden_size=32)
    config.teacher.update(epochs=40, batch_rows=4, learning_rate=0.01, encoder_rate=0.005)
    config.student.update(first_rows=(3, 1, 0), second_rows=(1, 1, 2))
    config.student.update(first_steps=30, second_steps=80)
    text = tmp_path / "text.txt"
    text.write_text("The baker saw a boat.\n\nOmar liked the old house.\nThe dog slept.\n")
    tagged = [Tagged(e.id, e.tokens, e.supertags, e.pos) for e in CORPUS.train[:3]]
    corpus, workdir = CORPUS._replace(tagged=tagged), Workdir(tmp_path / "run", config)
    stages = DistilledStages(config, corpus, workdir, text, {"dev": CORPUS.dev})
    assert tagging_accuracy(stages.tagger(), CORPUS.dev) > 75
    assert len(stages.held_out().pos) == sum(len(example.tokens) for example in CORPUS.train)
