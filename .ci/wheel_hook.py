"""Builds the wheel with `ccg` as its only top-level name, and requirements.txt as its needs.

The checkout's other packages move under `ccg`, and their `from x import y` lines are rewritten.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

MOVED = "main", "configs", "experiments", "models", "training"
_FROM = re.compile(rf"^(\s*from )(?=({'|'.join(MOVED)})[. ][\w.]* ?import )", re.MULTILINE)
_IMPORT = re.compile(rf"^\s*import ({'|'.join(MOVED)})\b.*", re.MULTILINE)


class RequirementsHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        lines = Path(self.root, "requirements.txt").read_text(encoding="utf-8").splitlines()
        metadata["dependencies"] = [line for line in lines if line and not line.startswith("#")]


class WheelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = tempfile.TemporaryDirectory()
        if version == "editable":  # The checkout is used as it is.
            return
        root = Path(self.root)
        folders = [root / name for name in ("ccg", *MOVED)]
        for source in [root / "main.py", *(path for top in folders for path in top.rglob("*"))]:
            name = source.relative_to(root)
            if not source.is_file() or any(p == "__pycache__" or p[0] == "." for p in name.parts):
                continue
            target = name if name.parts[0] == "ccg" else "ccg" / name
            if source.suffix == ".py":
                text = source.read_text(encoding="utf-8")
                if found := _IMPORT.search(text):
                    raise ValueError(f"{name}: write `from x import y`, not `{found[0].strip()}`")
                source = Path(self._staging.name, target)
                source.parent.mkdir(parents=True, exist_ok=True)
                source.write_text(_FROM.sub(r"\1ccg.", text), encoding="utf-8")
            build_data["force_include"][str(source)] = target.as_posix()

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()
