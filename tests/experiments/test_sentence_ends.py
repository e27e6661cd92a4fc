from experiments.sentence_ends import measure


def test_only_punctuated_paragraphs_are_scored(tmp_path):
    paragraphs = [["He left.", "She stayed."], ["No stop"], ["It is odd...", "and late."]]
    path = tmp_path / "sample.conllu"
    path.write_text(
        "".join("# newpar\n" + "".join(f"# text = {s}\n\n" for s in p) for p in paragraphs)
    )
    scores = measure(str(path))
    assert (scores["paragraphs"], scores["sentences"]) == (2, 4)
    assert scores["ours"] == {"precision": 100.0, "recall": 75.0, "f1": 85.71}
