"""Checks that this machine's GPU or TPU parses as the CPU does, and that it can train.

python -m experiments.accelerator

It scores each bundled model on its dev sets, on the devices that JAX finds and then on one CPU
device, and trains each kind of model for a few steps on its embedded sample. It prints Markdown
tables, and exits with status 1 if a score differs, a check fails or there is no accelerator.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import loky
from absl import app, flags

import ccg
from ccg.cli.process import cache_compilations, loading_a_model
from experiments.benchmark.tables import Table, markdown

MODELS = "amr", "amr-large", "syntax"
# Between them these run every trainer: the teacher and Algorithm 1, a joint model with and without
# a pretrained encoder, the supertagger and the global model.
TRAININGS = {
    "teacher": "sr_amr teacher.epochs=1 training.epochs=2",
    "joint": "sr_amr:joint training.epochs=2",
    "encoder": "sr_amr:encoder training.epochs=2",
    "syntax": "astar_ccg tagger.epochs=4 jackknife.epochs=2 train.epochs=1",
}
ONE_CPU = {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "1"}
TOLERANCE = 0.5  # Points of F1. Accelerators round their matrix products, which flips near ties.


def devices() -> list[str]:
    import jax

    return [device.device_kind for device in jax.local_devices()]


def parsing(model: str, limit: int | None) -> dict[str, float]:
    """A model's F1 on the first `limit` sentences of each dev set, and its speed once warm."""
    with loading_a_model():
        parser: Any = ccg.load(model)
    if parser.no_analysis.is_semantic:
        from training.amr.corpora.named import CORPORA
        from training.amr.metrics.evaluate import score

        sets = [dev for name in ("little_prince", "bio") for dev in CORPORA[name]().dev.values()]
        examples = [example for dev in sets for example in dev[:limit]]
        f1, texts = score(parser, examples)["smatch"], [example.text for example in examples]
    else:
        from training.conversion.convert import convert
        from training.conversion.corpus import EWT
        from training.core.downloads import fetch
        from training.syntax.corpora import Example
        from training.syntax.evaluate import evaluate_examples

        converted = itertools.islice(convert(fetch(EWT["dev"]), "english"), limit)
        trees = list(itertools.starmap(Example, converted))
        f1 = evaluate_examples(parser, trees)["labelled_f1"]
        texts = [" ".join(tree.tokens) for tree in trees]
    began = time.perf_counter()
    ccg.dumps(parser.parse(texts, tokenized=not parser.no_analysis.is_semantic))
    return {"F1": f1, "sentences/s": len(texts) / (time.perf_counter() - began)}


def training(name: str) -> dict[str, float]:
    """The seconds that a short run takes, compiling included, and its dev score."""
    from training.run import load_config, train

    cache_compilations()
    spec, *fields = TRAININGS[name].split()
    config, began = (
        load_config(spec, [f"--config.{field}" for field in fields]),
        time.perf_counter(),
    )
    with tempfile.TemporaryDirectory() as folder:
        dev = train(config, Path(folder, "run"))["dev"]
    f1 = dev["smatch"] if "smatch" in dev else dev["labelled_f1"]
    if not f1 > 0:
        raise ValueError(f"it learnt nothing: its dev score is {f1}")
    return {"seconds": time.perf_counter() - began, "dev F1": f1}


def apart(function: Callable, *arguments: Any, env: dict[str, str] | None = None) -> Any:
    """A function's result in a new process, which has the accelerator to itself."""
    with loky.ProcessPoolExecutor(1, env=env) as pool:
        return pool.submit(function, *arguments).result()


def check(models: Sequence[str], trainings: Sequence[str], limit: int | None) -> list[str]:
    """Prints the tables, and returns the problems. One that fails does not stop the others."""
    kinds = apart(devices)
    print(f"Devices: {', '.join(kinds)}\n", flush=True)
    problems = ["JAX found no accelerator, and only one CPU device"] * (kinds == ["cpu"])
    parsed: Table = {}
    trained: Table = {}
    for model in models:
        try:
            here, cpu = apart(parsing, model, limit), apart(parsing, model, limit, env=ONE_CPU)
        except Exception as error:
            problems.append(f"parsing with {model} failed: {error!r}")
            continue
        parsed[model] = here | {f"{name} on the CPU": value for name, value in cpu.items()}
        if not abs(here["F1"] - cpu["F1"]) <= TOLERANCE:
            problems.append(f"{model} scores {here['F1']}, and {cpu['F1']} on the CPU")
    print(f"### Parsing the dev sets\n\n{markdown(parsed)}\n", flush=True)
    for name in trainings:
        try:
            trained[name] = apart(training, name)
        except Exception as error:
            problems.append(f"training {name} failed: {error!r}")
    print(f"### A few steps of training\n\n{markdown(trained)}\n", flush=True)
    return problems


def main(_: list[str]) -> None:
    values = flags.FLAGS
    if unknown := set(values.train) - TRAININGS.keys():
        raise app.UsageError(f"--train has no {unknown.pop()}; choose from {', '.join(TRAININGS)}")
    problems = check(values.models, values.train, values.sentences)
    print("\n".join(f"FAILED: {problem}" for problem in problems) or "Every check passed.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    flags.DEFINE_list("models", list(MODELS), "The models to score.")
    flags.DEFINE_list("train", list(TRAININGS), "The kinds of model to train.")
    flags.DEFINE_integer("sentences", None, "Use only this many of each dev set.", 1)
    app.run(main)
