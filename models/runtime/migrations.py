"""Brings the config of a model or a run that an earlier release saved up to date.

A field that the config lacks gets today's default. So a new field's default must leave a network
as it was without that field, and then saved weights and checkpoints fit unchanged. The tiny models
of each format in `tests/models` check that.
"""

import functools
from collections.abc import Mapping
from typing import Any

from configs import astar_ccg, sr_amr, sr_lambda

# The config file of each kind of parser.
PACKAGED = {"amr": sr_amr, "lambda": sr_lambda, "syntax": astar_ccg}


def _filled(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    found = {**defaults, **values}
    for name, section in defaults.items():
        if isinstance(section, Mapping):
            found[name] = _filled(found[name], section)
    return found


@functools.cache
def _defaults(kind: str) -> Mapping[str, Any]:
    return PACKAGED[kind].get_config().to_dict() if kind in PACKAGED else {}


def upgraded(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config of any format, with all of today's fields."""
    return _filled(config, _defaults(config.get("parser")))
