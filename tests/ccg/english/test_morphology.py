from ccg.english.affixes import negated_base
from ccg.english.morphology import is_content_word


def test_a_graph_may_omit_function_words_but_not_content_words_or_negations():
    assert not any(
        map(
            is_content_word,
            ["to", "There", "'ll", "'d", "'ve", "'s", "up", "off", "got", "let", "the", "who", ","],
        )
    )
    assert all(
        map(
            is_content_word,
            ["dog", "people", "sleeps", "red", "slowly", "not", "n't", "never", "unless"],
        )
    )


def test_only_affixes_that_deny_are_taken_off():
    denying = "unsafe impossible illegal irregular dishonest nontoxic careless unexpected inability"
    assert all(map(negated_base, denying.split()))
    others = (
        "liable inflame discuss interest uninstall unlocks under union invaluable imported unless"
    )
    assert not any(map(negated_base, others.split()))
