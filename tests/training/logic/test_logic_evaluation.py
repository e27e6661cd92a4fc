import json

import pytest

from ccg.errors import CcgError
from training.evaluation import report

OLD_CATS = "(lambda $0:e (and:<t*,t> (old:<pet,t> $0) (cat:<cat,t> $0)))"
GOLD = f"// Pets\nold cats\n{OLD_CATS}\n\ntom\ntom:cat\n\nhis age\n(age:<pet,i> tom:cat)\n"
RENAMED = "(lambda $4:e (and:<t*,t> (cat:<cat,t> $4) (old:<pet,t> $4)))"
WRONG = "(age:<pet,i> rex:dog)"


@pytest.fixture
def evaluate(tmp_path):
    def run(*texts, format="json"):
        paths = [tmp_path / str(number) for number in range(len(texts) + 1)]
        for path, text in zip(paths, (GOLD, *texts), strict=True):
            path.write_text(text)
        written = "".join(report(paths[0], None, paths[1:], format=format))
        return json.loads(written) if format == "json" else written

    return run


@pytest.mark.parametrize(
    "text",
    [
        f"{RENAMED}\n\n{WRONG}\n",
        f"Old cats?\r\n{RENAMED}\r\n\r\ntom\r\n\r\nhis age\r\n{WRONG}",
        f"1\t1\t-0.1\t{RENAMED}\n1\t2\t-3.0\ttom:cat\n2\t1\t\t\n3\t1\t-1.0\t{WRONG}\n",
        "".join(json.dumps({"logical_form": form}) + "\n" for form in (RENAMED, None, WRONG)),
    ],
)
def test_each_layout_of_predictions_has_the_same_scores(evaluate, text):
    scores = evaluate(text)
    assert (scores["exact_match"], scores["precision"], scores["failed"]) == (33.33, 50, 33.33)


def test_a_failure_may_come_first(evaluate):
    assert evaluate(f"\ntom:cat\n{WRONG}\n")["exact_match"] == 33.33


def test_an_unreadable_prediction_is_wrong_and_reported(evaluate, capsys):
    scores = evaluate(f"{RENAMED[:-1]}\ntom:cat\n(not:<t,t> tom:cat)\n")
    assert (scores["exact_match"], scores["unreadable"]) == (33.33, 2)
    assert "1:1: the term ends too early" in capsys.readouterr().err


def test_a_missing_prediction_is_an_error(evaluate):
    with pytest.raises(CcgError, match="has no prediction"):
        evaluate(f"{RENAMED}\n")


def test_two_files_are_compared_and_errors_are_shown(evaluate):
    assert evaluate(f"{RENAMED}\n\n{WRONG}\n", GOLD)["gain"]["gain"] == pytest.approx(66.67)
    assert "rex:dog" in evaluate(f"{RENAMED}\n\n{WRONG}\n", format="html")
