"""Checks the values of a config's fields, for training and for `with_search` alike."""

import copy
import math
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from ccg.errors import CcgError

# For each dotted field: a tuple of its lowest and highest value, or a list of its choices.
Limits = Mapping[str, tuple[float, float] | list[str]]
POSITIVE, NOT_NEGATIVE, SHARE = (1, math.inf), (0, math.inf), (0, 0.9999)


def check_limits(config: ConfigDict, limits: Limits) -> None:
    """Raises `CcgError` for the first field that is out of its range."""
    for field, allowed in limits.items():
        value = config[field]
        if isinstance(allowed, list):
            if value not in allowed:
                raise CcgError(f"{field} must be one of {', '.join(allowed)}, not {value!r}")
        elif value is None or not allowed[0] <= value <= allowed[1]:
            low, high = allowed
            wanted = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise CcgError(f"{field} must be {wanted}, not {value}")


def with_search(config: ConfigDict, options: Mapping[str, Any], limits: Limits) -> ConfigDict:
    """A copy of the config with other values, which must be within limits, in `search`."""
    config = copy.deepcopy(config)
    for name, value in options.items():
        if name not in config.search:
            raise CcgError(f"unknown search option {name!r}; see {', '.join(config.search)}")
        try:
            config.search[name] = value
        except TypeError:
            raise CcgError(f"search.{name} cannot be {value!r}") from None
    check_limits(config, limits)
    return config
