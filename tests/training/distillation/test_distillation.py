import jax.numpy as jnp
import numpy as np
import pytest

from ccg.categories import parse_category as c
from ccg.errors import CcgError
from experiments.build_syntax import get_config
from models.astar.tagger import Tagger
from models.astar.words import fit_featurizer
from models.layers.transformer import load_pretrained
from models.runtime.storage import ModelFolder
from training.constructions.phrases import extend, finish, join, word
from training.core.workdir import Workdir
from training.distillation.lessons import HEAD, TAG, Treebank
from training.distillation.stages import TunedStages
from training.distillation.student import Text, distilled_tagger
from training.distillation.styles import restyle
from training.distillation.text import LabelledText, unseen_sentences
from training.distillation.tuning import grow, tagging_accuracy
from training.syntax.corpora import Example, Tagged, load_corpus

CORPUS = load_corpus("sample")
CORPUS = CORPUS._replace(
    tagged=[Tagged(e.id, e.tokens, e.supertags, e.pos) for e in CORPUS.train[:3]]
)
LINES = ["The baker saw a boat.", "", "Omar liked the old house.", "The dog slept."]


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


@pytest.fixture(scope="module")
def config(encoder_folder):
    config = get_config()
    config.grammar.update(min_tag_count=1, min_rule_count=1)
    for tagger in (config.tagger, config.student.tagger):
        tagger.words.update(min_word_count=1, min_feature_count=1, dictionary=False)
        tagger.encoder.update(word_size=16, feature_size=4, hidden_size=16, layers=1)
        tagger.update(attention_size=8, hidden_size=32, learning_rate=0.02)
    config.teacher.update(encoder=str(encoder_folder), attention_size=8, hidden_size=32)
    config.teacher.update(epochs=40, batch_rows=4, learning_rate=0.01, encoder_rate=0.005)
    config.student.update(first_rows=(3, 1, 0), second_rows=(1, 1, 2))
    config.student.update(first_steps=30, second_steps=80)
    config.constructions.update(for_tagger=40, for_global=10)
    for name in ("tuning", "outsider_tuning"):
        config[name].update(epochs=2, batch_rows=4, constructed=20, text=3, scarce=1)
    config.last_round.update(batch_rows=4, constructed=20, text=3, scarce=1)
    config.outsider.update(epochs=1, batch_rows=4, text=3)
    return config


@pytest.fixture(scope="module")
def student(config, tmp_path_factory):
    workdir = Workdir(tmp_path_factory.mktemp("student"), config)
    text = unseen_sentences(LINES, ())
    return distilled_tagger(config, CORPUS, text, workdir)


def test_the_student_learns_from_the_teacher_alone(student):
    assert tagging_accuracy(Tagger.restore(ModelFolder(student)), CORPUS.dev) > 75


def test_a_grown_tagger_keeps_its_scores(student):
    old, words = Tagger.restore(ModelFolder(student)), [["The", "zebra", "slept", "."]]
    tags = [c("PP/PP"), *reversed(old.tags)]
    new = grow(old, old.config, tags, fit_featurizer(old.config.words, words))
    assert "zebra" in new.featurizer.words.keys() - old.featurizer.words.keys()
    before, after = (next(tagger.scores(words))[1] for tagger in (old, new))
    np.testing.assert_allclose(np.diff(after[:, :0:-1]), np.diff(before), atol=1e-3)


def test_styles_keep_each_word_with_its_supertag_and_head(student):
    tagger = Tagger.restore(ModelFolder(student))
    tagger.tags += [c("(N/N)/(N/N)"), c(":")]
    known = join(extend(word("well", "(N/N)/(N/N)"), word("-", ":")), word("known", "N/N"))
    subject = join(word("the", "NP[nb]/N"), known, word("baker", "N"))
    tree = finish(extend(join(subject, word("slept", "VP[dcl]")), word(".", ".")))
    rng = np.random.default_rng(0)
    (lesson,) = Treebank(tagger, [Example("", tree)]).draw(0.0, rng)
    seen = set()
    for _ in range(600):
        words, values, _ = restyle(lesson, tagger.tags, rng)
        seen.add(" ".join(words))
        at = [form.lower() for form in words].index("baker")
        assert [tagger.tags[tag].text for tag in values[at - 1 : at + 1, TAG, 0]] == ["N/N", "N"]
        assert values[at - 1 : at + 2, HEAD, 0].tolist() == [1, 1, 0]
    assert {"the well - known baker slept", "Well-known Baker Slept"} <= seen


def test_tuning_resumes_and_leaves_out_held_sentences(config, student, tmp_path, monkeypatch):
    workdir = Workdir(tmp_path, config)
    text = LabelledText(student, LINES, [("the", "dog", "slept")], workdir)
    assert [lesson.words[1] for lesson in text.lessons(text.tagger.tags)] == ["baker", "liked"]
    stages = TunedStages(config, CORPUS, workdir, text, {})
    logged = []

    def stop_once(name, epoch, metrics):
        logged.append(epoch)
        if logged == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(workdir, "log", stop_once)
    with pytest.raises(KeyboardInterrupt):
        stages.tagger()
    assert tagging_accuracy(stages.tagger(), CORPUS.dev) > 70
    assert logged == [1, 2, 2, 1]  # The last is the one epoch of the last round.
    assert len(stages.held_out().pos) == sum(len(e.tokens) for e in stages.corpus.train)
