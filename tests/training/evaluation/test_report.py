import gzip
import json
import re
import subprocess
import sys

import penman
import pytest

from ccg.errors import CcgError
from training.amr.corpora.named import SAMPLE
from training.evaluation import report, smatch
from training.syntax.corpora import SAMPLE as TREEBANK

GOLD = [
    "# ::id a\n# ::snt Café owners nap.\n(s / sleep-01\n  :ARG0 (o / owner\n    :mod (c / café)))",
    "# ::id b\n# ::snt No rain fell.\n(f / fall-01\n  :polarity -\n  :ARG1 (r / rain))",
    '# ::id c\n# ::snt Ann.\n(p / person\n  :wiki -\n  :name (n / name\n    :op1 "Ann"))',
]
FOUND = [GOLD[0].replace("ARG0", "ARG1"), GOLD[1].replace("\n  :polarity -", ""), GOLD[2]]
SMATCH = round(200 * 14 / (15 + 16), 2)


def joined(entries):
    return "\n\n".join(entries) + "\n"


def bare(text):
    return re.sub(r"(?m)^#.*\n", "", text)


def one_a_line(text):
    return re.sub(r"\n +", " ", text).replace("\n\n", "\n")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Scores the texts of files, and gives the JSON of each line."""
    monkeypatch.chdir(tmp_path)

    def run(gold, *predictions, **options):
        names = ["gold", "one", "two"][: 1 + len(predictions)]
        for name, text in zip(names, (gold, *predictions), strict=True):
            (tmp_path / name).write_bytes((joined(text) if type(text) is list else text).encode())
        lines = list(map(json.loads, report("gold", predictions=names[1:], **options)))
        return lines if options else lines[0]

    return run


@pytest.mark.parametrize(("path", "metric"), [(SAMPLE, "smatch"), (TREEBANK, "labelled_f1")])
def test_a_file_scores_100_against_itself(path, metric):
    scores = json.loads("".join(report(path, predictions=[path])))
    assert {scores[metric], scores["complete"], *scores["breakdown"].values()} - {None} == {100}


def test_scoring_files_does_not_import_jax():
    calls = [f"list(report({str(p)!r}, predictions=[{str(p)!r}]))" for p in (SAMPLE, TREEBANK)]
    code = ["import sys", "from training.evaluation import report", *calls]
    subprocess.run(
        [sys.executable, "-c", ";".join(code) + ";exit('jax' in sys.modules)"], check=True
    )


HABITS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "comments": lambda text: "# A (header\n\n" + text.replace("\n\n", "  # ok)\n# note\n\n"),
    "no metadata": bare,
    "one a line": one_a_line,
    "bare lines": lambda text: one_a_line(bare(text)).rstrip(),
    "not indented": lambda text: re.sub(r"\n +", "\n", text),
    "double spaced": lambda text: text.replace("\n", " \n\n"),
    "decomposed": lambda text: text.replace("é", "e\u0301"),
    "tokenized": lambda text: text.replace(".\n", " .\n").replace("::snt No", "::snt no"),
}


@pytest.mark.parametrize("save", HABITS.values(), ids=HABITS)
def test_files_as_people_save_them(run, save):
    gold, found = joined(GOLD), joined(FOUND)
    clean = run(gold, found)
    assert clean["smatch"] == SMATCH
    assert run(save(gold), found) == run(gold, save(found)) == run(save(gold), save(found)) == clean
    broken = joined([FOUND[0].removesuffix(")"), *FOUND[1:]])
    assert run(gold, save(broken)) == run(gold, broken)


def test_compressed_files(run, tmp_path):
    clean = run(GOLD, FOUND)
    for name in "gold", "one":
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress((tmp_path / name).read_bytes()))
    assert json.loads(*report("gold.gz", predictions=["one.gz"])) == clean


def renamed(entries, ids):
    return [re.sub(r"::id \w+", f"::id {new}", e) for e, new in zip(entries, ids, strict=True)]


def test_pairing_is_by_id_unless_the_ids_only_number_a_parsers_output(run):
    assert run(GOLD, FOUND[::-1])["smatch"] == SMATCH
    assert run(renamed(GOLD, "123"), renamed(FOUND, "123")[::-1])["smatch"] == SMATCH
    assert run(GOLD, renamed(FOUND, "124"))["smatch"] == SMATCH
    assert run(renamed(GOLD, "012"), renamed(FOUND, "123"))["smatch"] == SMATCH
    assert run(renamed(GOLD, "aaa"), renamed(FOUND, "aaa"))["smatch"] == SMATCH
    ranked = [e.replace("\n", f" ::rank {n}\n", 1) for e in FOUND for n in (1, 2)]
    assert run(GOLD, ranked)["smatch"] == SMATCH


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (FOUND[::2], r"gold:9 \(id b, 'No rain fell.'\) has no prediction with that id; one has 2"),
        ([*FOUND, "# ::id d\n(d / dog)"], r"one:\d+ \(id d\) has no gold entry"),
        ([*FOUND, FOUND[0]], "the id a is used twice, first at one:3"),
        (renamed(FOUND[::2], "12"), r"'Ann.'\) does not match gold:9 .* the sentences differ"),
        (renamed(FOUND, "bac"), r"does not match gold:3 .* the sentences differ"),
        (bare(joined(FOUND[:2])), r"gold:15 \(id c, 'Ann.'\) has no prediction; one has 2 and"),
        ("", "one: there is no PENMAN graph"),
        (TREEBANK.read_text(), "one: there is no PENMAN graph"),
    ],
    ids=range(8),
)
def test_a_mismatch_names_the_first_difference(run, found, message):
    with pytest.raises(CcgError, match=message):
        run(GOLD, found)


@pytest.mark.parametrize("shape", [str, one_a_line, bare, lambda text: one_a_line(bare(text))])
@pytest.mark.parametrize(
    "graph",
    [
        "(f / fall-01\n  :ARG1 (r / rain)",
        "(f / fall-01))\n  :ARG1 (r / rain))",
        "(f / fall-01 :ARG1",
        "(f / fall-01 :ARG1 (f / rain))",
        '(f / fall-01 :op1 "rain)',
        "()",
        "ERROR: no parse",
        "(f / fall-01" + "".join(f" :op{at} 1" for at in range(3000)) + ")",
    ],
    ids=range(8),
)
def test_an_unreadable_prediction_is_empty_and_reported(run, capsys, graph, shape):
    scores = run(GOLD, shape(joined([GOLD[0], f"# ::id b\n{graph}", GOLD[2]])))
    assert (scores["precision"], scores["recall"], scores["unreadable"]) == (100, 68.75, 1)
    assert re.fullmatch(r"warning: one:\d+: .* counts as empty\n", capsys.readouterr().err)


def test_a_bad_gold_file_is_an_error(run):
    with pytest.raises(CcgError, match="gold:3: the variable s is defined twice"):
        run([GOLD[0].replace("(o ", "(s "), *GOLD[1:]], FOUND)
    with pytest.raises(CcgError, match="gold: there is no .*PENMAN graph or AUTO derivation"):
        run("Just text.\n", FOUND)


def test_two_files_are_compared_in_every_metric(run):
    scores = run(*(bare(joined(entries * 20)) for entries in (GOLD, FOUND, GOLD)))
    assert [(s["name"], s["smatch"]) for s in scores["systems"]] == [("one", SMATCH), ("two", 100)]
    gain = scores["gain"]
    assert 0 < gain["low"] < gain["gain"] == round(100 - SMATCH, 2) < gain["high"]
    assert gain["p"] < 0.001 and scores["gains"]["smatch"] == gain
    assert (scores["gains"]["negation"]["gain"], scores["gains"]["names"]["p"]) == (100, 1)


def test_jsonl_has_each_sentences_scores(run):
    records = run(GOLD, FOUND[::-1], format="jsonl")
    assert [(r["id"], r["smatch"]) for r in records] == [("a", 83.33), ("b", 88.89), ("c", 100)]
    assert records[1]["counts"] == {"matched": 4, "predicted": 4, "gold": 5}
    [both, *_] = run(GOLD, FOUND, GOLD, format="jsonl")
    assert [system["smatch"] for system in both["systems"]] == [83.33, 100]


def test_python_gives_what_the_command_prints(run):
    printed = run(GOLD, FOUND)
    for form in str, penman.decode, penman.parse:
        assert smatch(map(form, FOUND), list(map(form, GOLD))) == printed
    cake = "(c / cake :consist-of (f / flour) :mod f)"
    assert smatch([penman.decode(cake)], [cake]) == smatch([cake], [cake])
    scores = smatch([None, "(b / broken", GOLD[2]], GOLD)
    assert (scores["precision"], scores["failed"], scores["unreadable"]) == (100, 66.67, 1)
    for arguments in (GOLD[0], GOLD[0]), (GOLD[:2], GOLD), ([3], GOLD[:1]), ([], []):
        with pytest.raises(CcgError):
            smatch(*arguments)


def auto(name, verb=r"S[dcl]\NP", noun="dog"):
    phrase = f"(<T NP 1 2> (<L NP/N X X A _>) (<L N X X {noun} _>) )"
    return f"ID={name} PARSER=X\n(<T S 1 2> {phrase} (<L {verb} X X ran _>) )"


def test_derivations_are_scored_by_id_and_by_order(run):
    gold, found = [auto("x.1"), auto("x.2", noun="cat")], auto("x.1", r"S[pss]\NP")
    scores = run(gold, [gold[1], found])
    assert (scores["labelled_f1"], scores["unlabelled_f1"], scores["coverage"]) == (75, 100, 100)
    assert run(gold, re.sub("ID=.*\n", "", joined([found, gold[1]]))) == scores
    assert run(gold, "\ufeff# note\r\n" + joined([found, gold[1]]).replace("x.", "")) == scores


@pytest.mark.parametrize(
    ("failure", "unreadable"),
    [
        ("ID=1 STATUS=failed\n(<L FRAG XX XX A_dog_ran FRAG>)", 0),
        ("ID=1, log probability=-inf\n(<L NP POS POS FAILED NP>)", 0),
        ("ID=1", 0),
        (auto(1)[:-9], 1),
    ],
)
def test_a_failed_derivation_costs_recall(run, failure, unreadable):
    scores = run([auto("a"), auto("b")], [failure, auto(2)])
    assert (scores["labelled_precision"], scores["labelled_recall"]) == (100, 50)
    assert (scores["coverage"], scores["unreadable"]) == (50, unreadable)


def test_other_tokens_are_a_mismatch(run):
    joined_up = "ID=a\n(<T S 1 2> (<L NP X X Adog _>) (<L S\\NP X X ran _>) )"
    with pytest.raises(CcgError, match="token 1 is 'Adog', not 'A'; parse the gold tokens"):
        run([auto("a")], [joined_up])
