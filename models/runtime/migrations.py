"""Brings the configs of earlier model formats up to date.

Format 2 added fields to the AMR parser's config. A format 1 model gets the values that leave its
network as it was, so its weights and its checkpoints fit unchanged.
"""

from collections.abc import Mapping
from typing import Any

_ADDED_IN_2 = {
    "joint": {
        "enabled": False,
        "min_count": 3,
        "silver": "",
        "distil_from": "",
        "text": "",
        "silver_epochs": 0,
        "silver_passes": 1,
    },
    "search": {"size_bonus": 0.0, "templates": 0, "entry_weight": 0.0, "arc_weight": 0.0},
    "network": {
        "min_count": 2,
        "span_ends": False,
        "arc_size": 96,
        "decider_size": 96,
        "encoder": {
            "pretrained": "",
            "revision": "",
            "pretrained_layers": 10,
            "adapted_layers": 4,
            "adapter_rank": 16,
            "pretrained_size": 256,
        },
    },
}


def _filled(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    found = {**defaults, **values}
    for name, section in defaults.items():
        if isinstance(section, Mapping):
            found[name] = _filled(found[name], section)
    return found


def upgraded(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """A config of any format, with all of today's fields."""
    return _filled(config, _ADDED_IN_2) if config.get("parser") == "amr" else config
