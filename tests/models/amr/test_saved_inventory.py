import gzip
import json
from pathlib import Path

import numpy as np

from ccg.amr.task import AmrTask
from ccg.english.tokenizer import tokenize
from ccg.semantics.grammar import SKIP
from ccg.semantics.inventory import Inventory
from models.amr import saved_inventory

SAVED = Path(__file__).parents[1] / "format_2" / "joint" / "inventory.json.gz"


def test_a_cached_inventory_is_the_one_that_was_saved(monkeypatch):
    text = gzip.decompress(SAVED.read_bytes()).decode()
    plain = Inventory.from_json(data := json.loads(text), AmrTask.from_json(data))
    saved_inventory.read_inventory(text, 5)
    monkeypatch.setattr(saved_inventory, "_prepare", None)  # The second reading must not need it.
    cached = saved_inventory.read_inventory(text, 5)
    sentence = tokenize("anna's 3 dogs blorfed in new york.")
    ours, theirs = (own.propose(own.proposer.abridge(sentence)) for own in (cached, plain))
    assert ours.proposals == theirs.proposals and np.array_equal(ours.fields, theirs.fields)
    assert np.array_equal(cached.commonest(5), plain.commonest(5)) and cached.templates[0] is SKIP
    assert "counts" not in vars(cached.lexicon)
    assert np.array_equal(cached.commonest(7), plain.commonest(7))
    assert cached.to_json() == plain.to_json()
