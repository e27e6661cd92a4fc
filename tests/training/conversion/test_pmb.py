import pytest

from ccg.formats.pmb import PmbSentence, parse_pmb_category
from training.conversion.pmb import map_sentence


@pytest.mark.parametrize(
    ("text", "given", "mapped"),
    [
        ("a cup of tea", "np/n n/pp pp/np n", r"NP[nb]/N N (NP\NP)/NP N"),
        ("my son to Tom", "np/(n/pp) n/pp pp/np n", "NP[nb]/N N PP/NP N"),
        ("gave up", r"(s:dcl\np)/pr pr", r"S[dcl]\NP (S\NP)\(S\NP)"),
        ("ran to it", r"(s:dcl\np)/pp pp/np np", r"(S[dcl]\NP)/PP PP/NP NP"),
        ("at", r"((s:dcl\np)\(s:dcl\np))/np", r"((S\NP)\(S\NP))/NP"),
        ("help", r"(s:b\np)/(s:b\np)", r"(S[b]\NP)/(S[b]\NP)"),
        ('" New~York " .', r"lrb n n\n s:dcl\s:dcl", "LQU None N RQU ."),
    ],
)
def test_mapping(text, given, mapped):
    tags = tuple(map(parse_pmb_category, given.split()))
    sentence = map_sentence(PmbSentence("", tuple(text.split()), tags))
    assert " ".join(map(str, sentence.supertags)) == mapped
