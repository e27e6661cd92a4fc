"""A training run's folder: its config, checkpoints, cached stages, metrics and final model."""

import contextlib
import hashlib
import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
from ml_collections import ConfigDict

from ccg.errors import CcgError
from ccg.textio import write_atomically
from models.runtime.migrations import upgraded
from training.core.fingerprint import code_digest

CONFIG, METRICS, _LOCK = "config.json", "metrics.json", ".lock"
_STAGES = ".stages.json"  # The folder of each stage that the run has used.
# The fields that may rise in a run that exists, each with the cached stage that it trains, if any.
_EXTENDED = {"training.epochs": "", "train.epochs": "", "tagger.epochs": "tagger"}
_FORMER_NAMES = {"derivations": "lessons"}  # Of stages, under model format 2.


def to_json(value: Any, indent: int | None = 1) -> str:
    """Canonical JSON for settings and metrics, which may hold configs and NumPy values."""

    def plain(item: Any) -> Any:
        return item.to_dict() if isinstance(item, ConfigDict) else item.tolist()

    return json.dumps(value, default=plain, indent=indent, sort_keys=True) + "\n"


def digest(settings: Any) -> str:
    """A short name for some settings."""
    return hashlib.sha256(to_json(settings).encode()).hexdigest()[:12]


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested mappings, under dotted names.

    >>> dict(flatten({"dev": {"smatch": 60.0}, "seed": 1}))
    {'dev.smatch': 60.0, 'seed': 1}
    """
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


class Workdir:
    """A folder that belongs to one config. Opening it again with that config resumes the run.

    Opening it with more epochs, and no other change, extends the run from its last checkpoint.

    Args:
      path: A new or empty folder, or one that this config made.
      config: The run's config.
      cache: Where stages are kept. Runs that name the same folder share them.
    """

    def __init__(self, path: str | Path, config: ConfigDict, cache: str | Path | None = None):
        self.path = Path(path)
        self.cache = Path(cache) if cache else self.path / "cache"
        if self.path.is_file() or (
            not (self.path / CONFIG).exists() and any(self.path.glob("[!.]*"))
        ):
            raise CcgError(f"{path} exists and is not a work directory; choose another --workdir")
        if not (self.path / CONFIG).exists():
            write_atomically(self.path / _STAGES, "{}")
        elif self._is_extension(changes := self._changes("config", config)):
            with self.locked():
                self._extend(config, changes)
        self.pin("config", config)

    @staticmethod
    def _is_extension(changes: Mapping[str, tuple[Any, Any]]) -> bool:
        return bool(changes) and all(
            field in _EXTENDED and old < new for field, (old, new) in changes.items()
        )

    def _extend(self, config: ConfigDict, changes: Mapping[str, tuple[Any, Any]]) -> None:
        """Makes the run unfinished again, and notes which stages' checkpoints it goes on from."""
        used = self._used_stages()
        for field, (old, new) in changes.items():
            print(f"Extending the run: {field} was {old}, now {new}", file=sys.stderr)
            if (stage := _EXTENDED[field]) in used:
                used[f"shorter {stage}"] = used.pop(stage)
        (self.path / METRICS).unlink(missing_ok=True)
        write_atomically(self.path / _STAGES, json.dumps(used))
        write_atomically(self.path / CONFIG, to_json(config))

    @property
    def has_checkpoint(self) -> bool:
        """Whether the run has trained for an epoch, not counting its cached stages."""
        return any(self.path.glob("checkpoints/*/[0-9]*"))

    def kept(self, name: str, make_fn: Callable[[], Any]) -> Any:
        """A JSON value that the checkpoint's shapes depend on. A resumed run does not remake it."""
        file = self.path / "checkpoints" / f"{name}.json"
        if not (file.exists() and self.has_checkpoint):
            write_atomically(file, json.dumps(make_fn()))
        return json.loads(file.read_bytes())

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out of the folder while this one trains."""
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(timeout=0)
        except filelock.Timeout:
            raise CcgError(f"another run is training in {self.path}") from None
        with lock:
            try:
                yield
            except CcgError:
                if [file.name for file in self.path.glob("[!.]*")] == [CONFIG]:
                    (self.path / CONFIG).unlink()  # Nothing was made: a corrected config may run.
                raise

    def _changes(self, name: str, values: Any) -> dict[str, tuple[Any, Any]]:
        """The old and the new value of each field in which `values` differ from `name`.json."""
        file = self.path / f"{name}.json"
        try:
            old = dict(flatten(upgraded(json.loads(file.read_bytes()))))
        except (ValueError, AttributeError):
            raise CcgError(f"{file} is damaged; choose another --workdir") from None
        new = dict(flatten(upgraded(json.loads(to_json(values)))))
        pairs = {key: (old.get(key), new.get(key)) for key in sorted(old | new)}
        return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}

    def pin(self, name: str, values: Mapping[str, Any] | ConfigDict) -> None:
        """Records `values` in `name`.json, and refuses to resume if they have changed since."""
        if not (file := self.path / f"{name}.json").exists():
            write_atomically(file, to_json(values))
        elif changes := [*self._changes(name, values).items()]:
            shown = "; ".join(f"{k} was {old!r}, now {new!r}" for k, (old, new) in changes[:4])
            raise CcgError(
                f"{self.path} holds a run with another {name} ({shown}); choose another --workdir"
            )

    def _used_stages(self) -> dict[str, str]:
        """Runs of formats 1 and 2 kept no record, and named a stage after its settings alone."""
        record = self.path / _STAGES
        return json.loads(record.read_bytes()) if record.exists() else {"unrecorded": ""}

    def _stage_folder(self, name: str, settings: Any, module: str) -> Path:
        """That of today's code, unless the run is resuming from a checkpoint of an earlier one."""
        new, used = f"{name}-{digest(settings)}-{code_digest(module)}", self._used_stages()
        if shorter := used.get(f"shorter {name}"):
            new += f"-{digest(shorter)[:6]}"  # It is not what a run of this length would make.
        former = f"{_FORMER_NAMES.get(name, name)}-{digest(settings)}"
        old = used.get(name, former if "unrecorded" in used else new)
        is_stopped = not (self.path / METRICS).exists() and any(
            (self.cache / old).rglob("checkpoints")
        )
        if old != new and (self.cache / old).is_dir() and (self.has_checkpoint or is_stopped):
            print(
                f"{name}: keeping the stage that this run's checkpoint was trained on, although "
                "its code or inputs have changed since; use a new --workdir to make it again",
                file=sys.stderr,
            )
            new = old
        write_atomically(self.path / _STAGES, json.dumps(used | {name: new}))
        return self.cache / new

    def _take_checkpoints(self, name: str, folder: Path) -> None:
        """Starts an extended stage from a copy of the shorter one's checkpoints."""
        shorter = self._used_stages().get(f"shorter {name}")
        source, target = self.cache / f"{shorter}" / "checkpoints", folder / "checkpoints"
        if shorter and source.is_dir() and not target.exists():
            shutil.copytree(source, folder / ".copy", dirs_exist_ok=True).rename(target)

    def stage(
        self, name: str, settings: Any, make: Callable[[Path], object], module: str = ""
    ) -> Path:
        """The folder of a cached stage, which `make` fills unless this code and settings have.

        Args:
          name: The stage's name, which no other stage of the run has.
          settings: Everything else that decides its result: config fields, the corpus's digest,
            and the folder names of the stages that it reads.
          make: Writes the result into the given folder. After an interruption it gets the same
            folder again, so checkpoints kept there resume.
          module: The module whose code, with all that it imports, makes the stage. By default,
            that of `make`.
        """
        folder = self._stage_folder(name, settings, module or make.__module__ or __name__)
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / _LOCK):  # Another run may be making it now.
            if not (finished := folder / "settings.json").exists():
                self._take_checkpoints(name, folder)
                make(folder)
                write_atomically(finished, to_json(settings))
        return folder

    def log(self, name: str, step: int, metrics: Mapping[str, Any]) -> None:
        """Adds the numbers in `metrics` to the event files that TensorBoard reads."""
        from tensorboardX.event_file_writer import EventsWriter
        from tensorboardX.proto.event_pb2 import Event
        from tensorboardX.summary import scalar

        folder = self.path / "tensorboard"
        folder.mkdir(exist_ok=True)
        writer = EventsWriter(str(folder / "events"), f".{len(list(folder.iterdir())):05}")
        for key, value in flatten(json.loads(to_json(metrics))):
            if isinstance(value, int | float):
                summary = scalar(f"{name}/{key}", value)
                writer.write_event(Event(wall_time=time.time(), step=step, summary=summary))
        writer.close()

    def write_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Writes the run's final metrics, which marks it as finished."""
        self.log("final", 0, metrics)
        write_atomically(self.path / METRICS, to_json(metrics))
