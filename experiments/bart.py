"""Times the peer of the AMR parsers: BART-base, writing graphs as amrlib does.

Its weights are random, which does not change its speed. Sentences of like length share a batch,
which decodes greedily until its longest gold graph would end. It needs `pip install ".[peers]"`.
"""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from ccg.amr.graph import Node, from_tree
from ccg.formats.penman import AmrExample

BATCH = 32
BATCHES = 4  # Of all the batches in order of length, this many are timed, evenly spaced.
_TOKENIZER = "FacebookAI/roberta-base"  # BART has the same word pieces.
_SIZES = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}


def linearized(node: Node) -> str:
    """A graph without its variables; a re-entrancy repeats its concept.

    >>> import penman
    >>> linearized(from_tree(penman.parse("(t / try-01 :ARG0 (i / i) :ARG1 (g / go-02 :ARG0 i))")))
    '( try-01 :ARG0 ( i ) :ARG1 ( go-02 :ARG0 i ) )'
    """
    parts = [node.concept]
    for edge in node.edges:
        target = edge.target
        if not isinstance(target, str):
            target = linearized(target) if isinstance(target, Node) else target.node.concept
        parts += [f":{edge.role}", target]
    return f"( {' '.join(parts)} )"


def throughput(corpora: dict[str, Sequence[AmrExample]]) -> dict[str, Any]:
    """Sentences a second on each corpus, in whichever type of number is the faster here.

    `unpadded` is a bound on what better batching could give: each batch decodes only for as long
    as its graphs' mean.
    """
    import torch
    import transformers

    device = "cuda" if torch.cuda.is_available() else "cpu"
    sizes: Any = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in _SIZES.items()}
    config = transformers.BartConfig(d_model=768, **sizes)
    model: Any = transformers.BartForConditionalGeneration(config).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(_TOKENIZER)

    def seconds(texts: list[str], steps: int) -> float:
        began = time.perf_counter()
        inputs = tokenizer(texts, padding=True, return_tensors="pt").to(device)
        with torch.inference_mode():
            found = model.generate(**inputs, min_new_tokens=steps, max_new_tokens=steps)
        tokenizer.batch_decode(found)
        return time.perf_counter() - began

    def probe(dtype: str) -> float:
        model.to(device, getattr(torch, dtype))
        texts = [example.text for example in next(iter(corpora.values()))[:BATCH]]
        return min(seconds(texts, 12) for _ in range(2))

    probe(dtype := min(("float32", "bfloat16"), key=probe))
    rates: dict[str, Any] = {"dtype": dtype, "unpadded": {}}
    for name, examples in corpora.items():
        graphs = tokenizer([linearized(from_tree(example.tree)) for example in examples])
        steps = np.array([len(pieces) - 1 for pieces in graphs["input_ids"]])
        middles = (np.arange(BATCHES) + 0.5) * len(steps) / BATCHES
        order = np.argsort([len(example.text) for example in examples])
        batches = [order[int(at) - BATCH // 2 :][:BATCH] for at in middles]
        for table, length_fn in (rates, np.max), (rates["unpadded"], np.mean):
            spent = [
                seconds([examples[n].text for n in batch], int(length_fn(steps[batch])))
                for batch in batches
            ]
            table[name] = BATCH * BATCHES / sum(spent)
    return rates
