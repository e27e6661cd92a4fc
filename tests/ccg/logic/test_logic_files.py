import pytest

from ccg.errors import FormatError
from ccg.logic.conventions import Conventions, rebound
from ccg.logic.files import parse_listed, read_lexicon, read_pairs, read_types
from ccg.logic.forms import normal_form, same_form
from ccg.logic.grammar import converted
from ccg.logic.tokens import tokenize
from ccg.logic.types import Types
from ccg.terms import parse_term

TYPES = Types({"i": "e", "pet": "e", "cat": "pet", "dog": "pet"})
CATS = "(lambda $0:e (and:<t*,t> (cat:<cat,t> $0) (old:<pet,t> $0)))"


def term(text, types=TYPES):
    return parse_term(text, types.check)


def saved(folder, text):
    (path := folder / "file").write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "(age:<pet,i> tom:cat)",
        "(purrs:<cat,t> (the:<<e,t>,e> (lambda $0:e (old:<pet,t> $0))))",
        "(lambda $0:e (or:<t*,t> (cat:<cat,t> $0) (dog:<dog,t> $0)))",
        "(lambda $0:e (and:<t*,t> (not:<t,t> (cat:<cat,t> $0)) (not:<t,t> (dog:<dog,t> $0))))",
        "(argmax:<<e,t>,<<e,i>,e>> cat:<cat,t> age:<pet,i>)",
        "(<:<i,<i,t>> (count:<<e,t>,i> cat:<cat,t>) 3:i)",
    ],
)
def test_subtypes_and_supertypes_fit(text):
    assert str(term(text)) == text


@pytest.mark.parametrize(
    "text, reason",
    [
        ("(purrs:<cat,t> rex:dog)", "takes a term of type cat, not dog"),
        ("(age:<pet,i> (age:<pet,i> tom:cat))", "type pet, not i"),
        ("(age:<pet,i> tom:cat tom:cat)", "too many arguments"),
        ("(not:<t,t> tom:cat)", "type t, not cat"),
        ("(count:<<dog,t>,i> (lambda $0:e (cat:<cat,t> $0)))", "not <cat,t>"),
        ("(lambda $0:e (and:<t*,t> (not:<t,t> (cat:<cat,t> $0)) (dog:<dog,t> $0)))", "not dog"),
        ("(age:<pet,i> polly:parrot)", "parrot is not in the type hierarchy"),
    ],
)
def test_an_ill_typed_form_gets_its_file_and_line(tmp_path, text, reason):
    path = saved(tmp_path, f"old cats\n{CATS}\n\n// A comment.\nbad\n{text}\n")
    with pytest.raises(FormatError, match=reason) as raised:
        read_pairs(path, TYPES)
    assert str(raised.value).startswith(f"{path}:6: ")


def test_without_a_hierarchy_only_truth_values_and_functions_are_told_apart():
    assert term("(purrs:<cat,t> rex:dog)", Types())
    with pytest.raises(FormatError):
        term("(not:<t,t> rex:dog)", Types())


def test_forms_are_equal_up_to_variables_and_the_order_of_conjuncts():
    swapped = "(lambda $9:e (and:<t*,t> (old:<pet,t> $9) (cat:<cat,t> $9)))"
    assert same_form(term(CATS), term(swapped))
    assert not same_form(term(CATS), term(CATS.replace("and", "or")))
    assert not same_form(term("(f:<e,<e,t>> a:e b:e)"), term("(f:<e,<e,t>> b:e a:e)"))
    assert not same_form(None, None)


def test_pairs_as_users_save_them(tmp_path):
    broken = CATS.replace(" (old", "\r\n\t(old")
    text = f"\ufeff// Pets\r\n(Old) cats  \r\nid=7\r\n{broken} // Two lines\r\nTom\r\ntom:cat"
    pairs = read_pairs(saved(tmp_path, text), TYPES)
    assert pairs == [("(Old) cats", term(CATS), 4), ("Tom", term("tom:cat"), 7)]


@pytest.mark.parametrize(
    "text, message",
    [
        (f"one\n\ntwo\n{CATS}", ":1: this sentence has no logical form"),
        (f"one\n{CATS}\n\n{CATS}", ":4: this form has no sentence"),
        (f"one\n{CATS[:-1]}\n\ntwo\n{CATS}", ":2: the term ends too early"),
        ("// Nothing\n", "holds no sentence"),
    ],
)
def test_a_broken_file_of_pairs(tmp_path, text, message):
    with pytest.raises(FormatError, match=message):
        read_pairs(saved(tmp_path, text), TYPES)


def test_a_hierarchy(tmp_path):
    types = read_types(saved(tmp_path, "(\n(cat pet) // Before its parent\n(pet e)\t(i e)\n\nn\n)"))
    assert types.parents == {"cat": "pet", "pet": "e", "i": "e", "n": "e"}


@pytest.mark.parametrize(
    "text, message",
    [
        ("(\n(cat pet))", ":2: the type pet is not in"),
        ("((a b)\n(b a))", ":1: the type a is its own supertype"),
        ("((a e)\n(b e)\n(a b))", ":3: the type a has two supertypes"),
        ("((a b c))", ":1: a type is declared as"),
    ],
)
def test_a_broken_hierarchy(tmp_path, text, message):
    with pytest.raises(FormatError, match=message):
        read_types(saved(tmp_path, text))


def test_a_lexicon(tmp_path):
    text = "// Names\nMr. Tom  :- NP : tom:cat [seed]\nold :- N : (lambda $0:e (old:<pet,t> $0)  \n"
    name, old = read_lexicon(saved(tmp_path, text), TYPES)
    assert (name.tokens, name.form) == (("mr", "tom"), term("tom:cat"))
    assert old.form == normal_form(term("old:<pet,t>"))
    with pytest.raises(FormatError, match=":4: an entry is written"):
        read_lexicon(saved(tmp_path, text + "tom NP tom:cat"), TYPES)


@pytest.mark.parametrize(
    "text, categories",
    [
        (r"chases :- (S\NP)/NP : chase:<pet,<pet,t>>", ["N/NP"]),
        (r"age :- N : age:<pet,i>", ["NP|NP"]),
        (r"many :- S\N : (lambda $0:<e,t> (count:<<e,t>,i> $0))", [r"NP\N"]),
        (r"please :- S/S : (lambda $0:<e,t> $0)", ["X/X", r"X\X"]),
    ],
)
def test_a_users_entry_keeps_its_slashes_and_meaning(text, categories):
    entries = converted(listed := parse_listed(text, TYPES))
    assert [entry.category.text for entry in entries] == categories
    assert entries[0].form in (None, normal_form(listed.form))


@pytest.mark.parametrize(
    "plain, other",
    [
        ("old cats", "Old CATS?!"),
        ("old cats", " old\u00a0cats . "),
        ("ıssız il", "ISSIZ İL."),
        ("große café", "GROSSE CAFE\u0301"),
        ("猫 が", "猫か\u3099。"),
    ],
)
def test_case_and_final_punctuation_make_no_difference(plain, other):
    assert tokenize(other).tokens == tokenize(plain).tokens


def test_tokens_keep_their_places_and_their_vowel_signs():
    sentence = tokenize("Ankara'da 3.5 नदियाँ < -2, 10:30 F-16")
    assert sentence.tokens == ("ankara", "da", "3.5", "नदियाँ", "<", "-2", "10:30", "f", "16")
    assert [sentence.text[a:b].lower() for a, b in sentence.offsets] == list(sentence.tokens)


def test_a_corpus_that_gives_variables_subtypes_is_imitated():
    narrow = term("(count:<<e,t>,i> (lambda $0:cat (cat:<cat,t> $0)))")
    binding = Conventions().extended([narrow], TYPES).binding
    assert normal_form(narrow) != narrow == rebound(normal_form(narrow), binding, TYPES)


def test_a_new_kind_of_thing_can_be_counted_but_a_vague_one_is_unusual():
    def count(noun):
        return term(f"(count:<<e,t>,i> (lambda $0:e ({noun} $0)))")

    conventions = Conventions().extended([count("cat:<cat,t>")] * 9, TYPES)
    dogs, old = (conventions.score(count(x), TYPES) for x in ("dog:<dog,t>", "old:<pet,t>"))
    assert old < dogs == 0
