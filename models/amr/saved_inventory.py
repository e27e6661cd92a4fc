"""Keeps the inventory of a saved model in the user's cache, ready to parse with.

Reading a lexicon's terms, compiling its rules and counting its words takes about two seconds.
Unpickling the result takes a tenth of that, because the lexicon's entries, which parsing never
reads, stay packed until someone asks for them.
"""

import functools
import hashlib
import inspect
import io
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ccg
from ccg.amr.task import AmrTask
from ccg.amr.values.templates import PlainTemplates
from ccg.caches import remembered, source_digest
from ccg.english.morphology import dictionary_version
from ccg.lexicon import Lexicon, Template
from ccg.semantics.grammar import SKIP
from ccg.semantics.inventory import Inventory


class SavedInventory(Inventory):
    """An inventory that also keeps what parsing derives from its lexicon's counts."""

    def __init__(self, *parts: Any, **options: Any):
        super().__init__(*parts, **options)
        self.plain_templates, self._commonest = PlainTemplates(self.lexicon), dict[int, Any]()

    def commonest(self, count: int) -> np.ndarray:
        if count not in self._commonest:
            self._commonest[count] = super().commonest(count)
        return self._commonest[count]


class _PackedLexicon(Lexicon):
    """A lexicon whose entries are unpickled when they are first read."""

    def __init__(self, pickled: bytes):
        self._pickled = pickled

    @functools.cached_property
    def counts(self) -> Any:  # type: ignore[override]
        return pickle.loads(self._pickled)


def _skip() -> Template:
    return SKIP


def _memoized(method: Callable, size: int | None) -> Callable:
    return functools.lru_cache(size)(method)


class _Pickler(pickle.Pickler):
    """Packs one lexicon, and writes a memoised method as an empty memo of the same size."""

    def __init__(self, file: io.BytesIO, lexicon: Lexicon):
        super().__init__(file)
        self._lexicon = lexicon

    def reducer_override(self, value: Any) -> Any:
        if value is self._lexicon:
            return _PackedLexicon, (pickle.dumps(value.counts),)
        if value is SKIP:  # It is recognised by its identity.
            return _skip, ()
        if hasattr(value, "cache_parameters") and inspect.ismethod(value.__wrapped__):
            return _memoized, (value.__wrapped__, value.cache_parameters()["maxsize"])
        return NotImplemented


def _prepare(text: str, templates: int) -> bytes:
    data = json.loads(text)
    inventory: Any = SavedInventory.from_json(data, AmrTask.from_json(data))
    for count in len(inventory.templates), templates:
        inventory.commonest(count)
    inventory.plain_templates._by_category  # noqa: B018 (reading it fills it)
    _Pickler(file := io.BytesIO(), inventory.lexicon).dump(inventory)
    return file.getvalue()


def read_inventory(text: str, templates: int) -> SavedInventory:
    """The inventory with this JSON text, for a search that tries so many `templates`."""
    sources = source_digest(Path(ccg.__file__).parent), source_digest(Path(__file__))
    key = hashlib.sha256(text.encode()).hexdigest(), templates, sources, dictionary_version()
    return pickle.loads(remembered((key, np.__version__), lambda: _prepare(text, templates)))
