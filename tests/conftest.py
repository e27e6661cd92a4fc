"""A user who has installed the wheel, in a folder with modules of their own; and small models."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from ccg.english.tokenizer import tokenize
from training.amr.corpora.named import SAMPLE, read_pairs
from training.run import load_config, train
from training.syntax.corpora import load_corpus

ROOT = Path(__file__).parents[1]
SIZE = 32


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """In several processes, keeps together a file's tests, and files that share a model."""
    if config.pluginmanager.hasplugin("xdist"):
        groups = {i.path: n for n in ("joint_run", "user") for i in items if n in i.fixturenames}
        for item in items:
            item.add_marker(pytest.mark.xdist_group(groups.get(item.path, item.path.stem)))


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Compiled programs are shared by the tests, and kept out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@dataclasses.dataclass
class User:
    folder: Path
    site: Path
    environment: dict[str, str]

    def start(self, *command, **options):
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, encoding="utf-8", **options
        )

    def run(self, *command, input=""):
        """The output of a command that succeeds, and its standard error."""
        with self.start(*command) as process:
            output, errors = process.communicate(input)
        assert process.returncode == 0, errors
        return output, errors


@pytest.fixture(scope="session")
def user(tmp_path_factory, _private_cache):
    pytest.importorskip("hatchling")
    folder, site = tmp_path_factory.mktemp("user"), tmp_path_factory.mktemp("site")
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", site, ROOT], check=True)
    (folder / "training").mkdir()
    for name in "main.py", "models.py", "configs.py", "experiments.py", "training/__init__.py":
        (folder / name).write_text("raise AssertionError('the user\\'s own module was imported')")
    programs = [site / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    modules = [folder, site, *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, programs)),
        "PYTHONPATH": os.pathsep.join(map(str, modules)),
        "CCG_DATA": str(folder / "no-data"),  # So that nothing can be downloaded.
    }
    return User(folder, site, environment)


@pytest.fixture(scope="session")
def sample_run(user):
    """The work directory of the AMR parser's bare config, with that command's two outputs."""
    output, errors = user.run("ccg", "--config=configs/sr_amr.py", "--workdir=runs/sample")
    return user.folder / "runs" / "sample", output, errors


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    """A two-layer BERT with random weights, whose pieces are the samples' words and `##s`."""
    folder, rng = tmp_path_factory.mktemp("bert"), np.random.default_rng(0)
    words = {word for example in load_corpus("sample").train for word in example.tokens}
    words |= {word for example in read_pairs(SAMPLE) for word in tokenize(example.text).tokens}
    words = sorted(words - {"farmers"})
    vocabulary = {word: at for at, word in enumerate(["[UNK]", "[CLS]", "[SEP]", "##s", *words])}
    model = {"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]"}
    model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": model,
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    }
    config = {"model_type": "bert", "num_hidden_layers": 2, "num_attention_heads": 2}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-12}))
    rows = {"word": len(vocabulary), "position": 128, "token_type": 2}
    weights = {
        f"embeddings.{k}_embeddings.weight": rng.normal(size=(n, SIZE)) for k, n in rows.items()
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {
            f"{name}.LayerNorm.weight": np.ones(SIZE),
            f"{name}.LayerNorm.bias": np.zeros(SIZE),
        }
    parts = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in (*parts, "attention.output.dense", "intermediate.dense", "output.dense"):
        weights[f"{layer}.{name}.weight"] = rng.normal(size=(SIZE, SIZE)) / SIZE**0.5
        weights[f"{layer}.{name}.bias"] = np.zeros(SIZE)
    weights |= {k.replace(".0.", ".1."): v[::-1].copy() for k, v in weights.items() if ".0." in k}
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def joint_run(tmp_path_factory, encoder_folder):
    """The work directory and scores of a joint model with an encoder and a file of silver graphs.

    The encoder's folder is gone afterwards.
    """
    folder = tmp_path_factory.mktemp("joint")
    shutil.copytree(encoder_folder, folder / "bert")
    (folder / "silver.amr").write_text(
        "".join(
            f"# ::snt {name} sleeps in {town}.\n(s / sleep-01 :ARG0 (p / person :name (n / name "
            f':op1 "{name}")) :location (c / city :name (n2 / name :op1 "{town}")))\n\n'
            for name in ("Ada", "Bo", "Cy")
            for town in ("Lyon", "Oslo", "Kiel")
        )
    )
    fields = {
        "network.encoder.pretrained": folder / "bert",
        "network.encoder.adapted_layers": 1,
        "network.encoder.pretrained_size": 16,
        "network.encoder.hidden_size": 64,
        "network.encoder.word_size": 48,
        "network.min_count": 1,
        "joint.min_count": 1,
        "joint.silver": folder / "silver.amr",
        "training.batch_tokens": 128,
        "training.learning_rate": 0.005,
        "training.epochs": 20,
        "training.evaluate_every": 100,
    }
    flags = [f"--config.{name}={value}" for name, value in fields.items()]
    metrics = train(load_config("sr_amr:encoder,silver", flags), folder / "run")
    shutil.rmtree(folder / "bert")
    return folder / "run", metrics
