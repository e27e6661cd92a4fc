"""A training run's folder: its config, checkpoints, cached stages, metrics and final model."""

import contextlib
import hashlib
import json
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
        self.pin("config", config)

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

    def pin(self, name: str, values: Mapping[str, Any] | ConfigDict) -> None:
        """Records `values` in `name`.json, and refuses to resume if they have changed since."""
        file, text = self.path / f"{name}.json", to_json(values)
        if not file.exists():
            write_atomically(file, text)
            return
        try:
            old = dict(flatten(upgraded(json.loads(file.read_bytes()))))
        except (ValueError, AttributeError):
            raise CcgError(f"{file} is damaged; choose another --workdir") from None
        new = dict(flatten(upgraded(json.loads(text))))
        if changed := sorted(key for key in old | new if old.get(key) != new.get(key)):
            shown = "; ".join(f"{k} was {old.get(k)!r}, now {new.get(k)!r}" for k in changed[:4])
            raise CcgError(
                f"{self.path} holds a run with another {name} ({shown}); choose another --workdir"
            )

    def _stage_folder(self, name: str, settings: Any, module: str) -> Path:
        """That of today's code, unless the run is resuming from a checkpoint of an earlier one."""
        new, record = f"{name}-{digest(settings)}-{code_digest(module)}", self.path / _STAGES
        # Runs of formats 1 and 2 kept no record, and named a stage after its settings alone.
        used = json.loads(record.read_bytes()) if record.exists() else {"unrecorded": ""}
        former = f"{_FORMER_NAMES.get(name, name)}-{digest(settings)}"
        old = used.get(name, former if "unrecorded" in used else new)
        is_stopped = not (self.path / METRICS).exists() and any(
            (self.cache / old).rglob("checkpoints")
        )
        if old != new and (self.cache / old).is_dir() and (self.has_checkpoint or is_stopped):
            print(
                f"{name}: keeping the stage that this run's checkpoint was trained on, although "
                "the code has changed since; use a new --workdir to make it again",
                file=sys.stderr,
            )
            new = old
        write_atomically(record, json.dumps(used | {name: new}))
        return self.cache / new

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
