"""Times the peer of the AMR parsers: BART-base, as a user who cares for speed would run it.

That is CTranslate2 with int8 weights, decoding greedily in batches of like length, a batch on each
core. The weights are random, which does not change the speed. Each sentence is made to write a
given graph, as amrlib would spell it, and leaves its batch when that ends: no step is padding.
It needs `pip install ".[peers]"`.
"""

import tempfile
import time
from typing import Any

import loky
import numpy as np
import penman
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from ccg.amr.graph import Node, from_tree

BATCH = 32
BATCHES = 12  # Of all the batches in order of length, this many are timed, evenly spaced.
LAYERS, HEADS, WIDTH, INNER_WIDTH, POSITIONS = 6, 12, 768, 3072, 1024
_TOKENIZER = "FacebookAI/roberta-base"  # BART has the same word pieces.
_VOCABULARY = ["<s>", "<pad>", "</s>", "<unk>", *map(str, range(4, 50_265))]  # Their names.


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


def _save_model(folder: str) -> None:
    """Writes a random BART-base that ends its output as soon as it is free to."""
    from ctranslate2.specs import Activation, TransformerSpec

    rng = np.random.default_rng(0)

    def matrix(rows: int, columns: int = WIDTH) -> np.ndarray:
        return 0.05 * (rng.random((rows, columns), np.float32) - 0.5)

    def fill(linear: Any, rows: int, columns: int = WIDTH) -> None:
        linear.weight, linear.bias = matrix(rows, columns), np.zeros(rows, np.float32)

    def fill_norm(norm: Any) -> None:
        norm.gamma, norm.beta = np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)

    def fill_attention(attention: Any, *joined: int) -> None:
        """`joined` says how many of the query, key, value and output each matrix holds."""
        fill_norm(attention.layer_norm)
        for linear, count in zip(attention.linear, joined, strict=True):
            fill(linear, count * WIDTH)

    spec = TransformerSpec.from_config(
        LAYERS, HEADS, pre_norm=False, activation=Activation.GELU, layernorm_embedding=True
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = matrix(len(_VOCABULARY))
    for side in spec.encoder, spec.decoder:
        side.scale_embeddings, side.position_encodings.encodings = 1.0, matrix(POSITIONS)
        fill_norm(side.layernorm_embedding)
        for layer in side.layer:
            fill_attention(layer.self_attention, 3, 1)
            if side is spec.decoder:
                fill_attention(layer.attention, 1, 2, 1)
            fill_norm(layer.ffn.layer_norm)
            fill(layer.ffn.linear_0, INNER_WIDTH)
            fill(layer.ffn.linear_1, WIDTH, INNER_WIDTH)
    fill(spec.decoder.projection, len(_VOCABULARY))
    spec.decoder.projection.bias[_VOCABULARY.index("</s>")] = 100
    spec.register_source_vocabulary(_VOCABULARY)
    spec.register_target_vocabulary(_VOCABULARY)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(folder)


def throughput(graphs: str, batches: int = BATCHES) -> dict[str, Any]:
    """BART's speed, without its start-up, at writing a PENMAN document from its `::snt` lines."""
    import ctranslate2

    read: Any = Tokenizer.from_file(hf_hub_download(_TOKENIZER, "tokenizer.json"))
    tokenizer = read.compile() if hasattr(read, "compile") else read

    def pieces(text: str) -> list[str]:
        return [_VOCABULARY[piece] for piece in tokenizer.encode(text).ids]

    entries = graphs.strip().split("\n\n")
    entries.sort(key=lambda entry: len(entry.partition("::snt ")[2].partition("\n")[0]))
    middles = (np.arange(batches)[::-1] + 0.5) * len(entries) / batches
    chosen = [entries[max(int(at) - BATCH // 2, 0) :][:BATCH] for at in middles]
    trees = [[penman.parse(entry) for entry in batch] for batch in chosen]
    targets = [[pieces(linearized(from_tree(tree)))[:-1] for tree in batch] for batch in trees]
    with tempfile.TemporaryDirectory() as folder:
        _save_model(folder)
        translator = ctranslate2.Translator(
            folder, "auto", compute_type="int8", inter_threads=loky.cpu_count(), intra_threads=1
        )
    options = {"beam_size": 1, "max_decoding_length": POSITIONS, "asynchronous": True}
    pending: list[Any] = []
    began, cpu_began = time.perf_counter(), time.process_time()
    for batch, prefixes in zip(trees, targets, strict=True):  # The longest go first.
        sources = [pieces(tree.metadata["snt"]) for tree in batch]
        pending += translator.translate_batch(sources, target_prefix=prefixes, **options)
    written = [each.result().hypotheses[0] for each in pending]
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    if written != [target for batch in targets for target in batch]:
        raise RuntimeError("BART did not decode exactly the pieces of the graphs")
    return {
        "Sentences": len(written),
        "A second": len(written) / seconds,
        "Cores busy": cpu_seconds / seconds,
        "Pieces a graph": sum(map(len, written)) / len(written),
    }
