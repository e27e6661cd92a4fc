"""Says where the time goes, by timing the functions that make up each stage."""

import collections
import contextlib
import functools
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from unittest import mock

import jax

import ccg
from ccg.amr.task import AmrTask
from ccg.inputs import Input
from models import semantic_parser
from models.amr.stage_two import AmrStageTwo
from models.astar import parser as syntax_parser
from models.shift_reduce import parser as shift_reduce
from models.stage_one import StageOne
from training import run, task
from training.amr import joint, with_teacher
from training.amr.train import TrainableAmr
from training.shift_reduce import algorithm_1
from training.syntax import train as syntax_train

Stages = Mapping[str, Sequence[tuple[Any, str]]]  # Each one's functions, by owner and name.

PARSING: Stages = {
    "tokens": [(Input, "tokenize")],
    "lexemes": [(StageOne, "propose")],
    "frozen layers": [(shift_reduce, "with_vectors")],
    "network": [(shift_reduce, "pack"), (shift_reduce, "prepare")],
    "supertags": [(syntax_parser.SyntaxParser, "tag")],
    "search": [(shift_reduce.ShiftReduce, "search"), (syntax_parser.SyntaxParser, "search")],
    "graphs": [(semantic_parser.SemanticParser, "_forms")],
    "stage two": [(AmrStageTwo, "resolve")],
    "results": [(AmrTask, "analysis"), (syntax_parser.SyntaxParser, "read")],
    "writing": [(ccg, "dumps")],
}
TRAINING: Stages = {
    "induction": [(with_teacher, "derive"), (joint, "supervise")],
    "teacher": [(with_teacher, "constrain"), (task, "train_teacher")],
    "correct trees": [(task, "genmaxcky"), (syntax_train.Stages, "oracle_trees")],
    "stage two": [(with_teacher, "train_stage_two")],
    "frozen layers": [(algorithm_1, "stored_vectors")],
    "configurations": [(algorithm_1.Trainer, "__init__")],
    "shift-reduce": [(algorithm_1.Trainer, "train")],
    "tagger": [(syntax_train.Stages, "tagger")],
    "jackknife": [(syntax_train.Stages, "held_out")],
    "global model": [(syntax_train, "train_global")],
    "scoring": [(TrainableAmr, "score"), (syntax_train, "evaluate_examples")],
}


@contextlib.contextmanager
def timed(stages: Stages) -> Iterator[dict[str, float]]:
    """Yields each stage's seconds, less those of the stages inside it, and the `other` seconds."""
    seconds, running = collections.defaultdict[str, float](float), ["other"]

    @contextlib.contextmanager
    def charge(name: str) -> Iterator[None]:
        running.append(name)
        began = time.perf_counter()
        yield
        spent = time.perf_counter() - began
        seconds[running.pop()] += spent
        seconds[running[-1]] -= spent

    def watched(name: str, function: Callable) -> Callable:
        @functools.wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            with charge(name):
                found = function(*arguments, **options)
                return jax.block_until_ready(found) if name == "network" else found

        return call

    with contextlib.ExitStack() as stack:
        for parser in semantic_parser, syntax_parser:
            stack.enter_context(mock.patch.object(parser, "THREADS", 1))
        for name, places in stages.items():
            for owner, attribute in places:
                watcher = watched(name, getattr(owner, attribute))
                stack.enter_context(mock.patch.object(owner, attribute, watcher))
        began = time.perf_counter()
        yield seconds
        seconds["other"] += time.perf_counter() - began


def training_seconds(spec: str) -> dict[str, float]:
    """Trains a config, given as `FILE:NAMES FIELD=VALUE ...`, and returns each stage's seconds."""
    name, *fields = spec.split()
    config = run.load_config(name, [f"--config.{field}" for field in fields])
    with tempfile.TemporaryDirectory() as folder, timed(TRAINING) as seconds:
        run.train(config, folder)
    return dict(seconds)
