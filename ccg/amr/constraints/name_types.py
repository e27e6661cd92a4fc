"""What is known of a name's type before any network looks at it."""

import re
from collections.abc import Sequence

from ccg.english.morphology import word_set

# The training graphs have more proteins than people, but ordinary text does not.
BIOMEDICAL_TYPES = word_set(
    """protein protein-family protein-segment enzyme kinase gene dna-sequence nucleic-acid rna
    amino-acid small-molecule macro-molecular-complex molecular-physical-entity cell cell-line
    pathway isoform ligand cytokine oligonucleotide tyrosine-phosphatase vector marker antibody"""
)
_BIOMEDICAL_WORD = re.compile(
    r"""\b(?: [A-Za-z]+-?\d+[A-Za-z]*\d* | cell(?:s|ular)? | genes? | [dr]na | [a-z]{3,}[^hec]ases?
    | (?:protein|enzym|phosph|mutat|mutant|inhibit|activat|express|recept|tumou?r|cancer|signall?ing
      |bind|bound|molecul|pathway|transcri|transfect|antibod|assay|regulat|induc|apopto|onco|domain
      |residue|vitro|vivo|drug|dose|acid|hormon|immun|melanom|carcinom|prolifer|knock)\w* )\b""",
    re.VERBOSE | re.IGNORECASE,
)


def is_biomedical(tokens: Sequence[str]) -> bool:
    """Whether a sentence has a word of molecular biology, or a symbol such as "p53".

    >>> is_biomedical(["Ras", "activates", "Raf"]), is_biomedical(["Tom", "founded", "Beta"])
    (True, False)
    """
    return bool(_BIOMEDICAL_WORD.search(" ".join(tokens)))
