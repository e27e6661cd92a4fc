import penman

from ccg.amr.logical_form import head_of
from ccg.amr.names import name_parts
from ccg.amr.proposals import WordTable
from ccg.lexicon import Entry
from training.amr.corpora.named import read_pairs
from training.amr.induction.derive import derive


def induced(tmp_path, pairs, **options):
    (path := tmp_path / "a.amr").write_text("".join(f"# ::snt {s}\n{g}\n\n" for s, g in pairs))
    return derive(read_pairs(path), WordTable(), 4, **options)


def shifted(one):
    return [step for step in one.steps if isinstance(step, Entry)]


def named(kind, *parts):
    ops = " ".join(f':op{n} "{part}"' for n, part in enumerate(parts, 1))
    return f"(x / {kind} :name (n / name {ops}))"


def test_a_name_is_copied_unless_training_normalises_it_often(tmp_path):
    pairs = [
        (f"Austrian {w}", f"(w / {w} :mod {named('country', 'Austria')})") for w in ("wine", "art")
    ]
    pairs.append(("Obama left", f"(l / leave-11 :ARG0 {named('person', 'Barack', 'Obama')})"))
    pairs.append(("McKay left", f"(l / leave-11 :ARG0 {named('person', 'mckay')})"))
    names = [name_parts(shifted(one)[0].lexeme.filler) for one in induced(tmp_path, pairs)]
    assert names == [("Austria",), ("Austria",), ("Obama",), ("McKay",)]


def test_no_entry_holds_a_number_or_a_name_that_its_words_lack(tmp_path):
    graph = f"(s / sleep-01 :ARG0 (d / dog :quant 7 :poss {named('person', 'Ada')}))"
    (one,) = induced(tmp_path, [("The dogs sleep", graph)])
    entries = " ".join(map(str, shifted(one)))
    assert "dog" in entries and "Ada" not in entries and "7:i" not in entries


def test_a_rare_node_without_a_word_is_left_out(tmp_path):
    pairs = [("dogs sleep", "(w / wonder-01 :ARG1 (s / sleep-01 :ARG0 (d / dog)))")]
    (kept,), (simple,) = (induced(tmp_path, pairs, min_count=count) for count in (1, 2))
    assert len(kept.gold.fillers) == 3
    assert [head_of(filler) for filler in simple.gold.fillers] == ["sleep-01", "dog"]


def test_sentences_on_a_line_are_a_list_on_their_punctuation(tmp_path):
    parts = " ".join(f":snt{n} (v{n} / {v}-01)" for n, v in enumerate(("sit", "eat", "sleep"), 1))
    graph = penman.format(penman.parse(f"(m / multi-sentence {parts})"))
    (one,) = induced(tmp_path, [("Sit. Eat! Sleep.", graph)])
    assert str(shifted(one)[3]) == "! :- C : (lambda $0:e (multi-sentence:<e,t> $0))"
