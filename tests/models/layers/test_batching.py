import numpy as np
import pytest

from models.layers.batching import lay_out, pack


def check(layout, lengths):
    """Each sentence lies whole in one row, and none touches another."""
    assert layout.sizes == [lengths[member] for member in layout.members]
    grid = layout.spread(np.repeat(layout.members, layout.sizes), -1)
    for member, origin in zip(layout.members, layout.origins, strict=True):
        row, first = divmod(origin, layout.length)
        around = np.pad(grid[row], 1, constant_values=-1)[first : first + lengths[member] + 2]
        assert around.tolist() == [-1, *[member] * lengths[member], -1]
    return grid


@pytest.mark.parametrize("seed", range(10))
def test_one_layout_holds_every_sentence(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 17, 60).tolist()
    for layout in pack(lengths, 16), pack(lengths, 16, rng):
        assert layout.members == list(range(60))
        assert (check(layout, lengths) >= 0).mean() > 0.7


@pytest.mark.parametrize("seed", range(10))
def test_batches_hold_each_sentence_once_with_a_gap_after_it(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.geometric(0.12, rng.integers(1, 60)).clip(max=63).tolist()
    layouts = list(lay_out(lengths, rng.permutation(len(lengths)), 64, (16, 64)))
    assert sorted(n for layout in layouts for n in layout.members) == list(range(len(lengths)))
    for layout in layouts:
        for own in layout, layout.shrunk((1, 2), (8, 32)):
            assert (check(own, lengths)[:, -1] == -1).all()
            assert own.rows * own.length <= 64


def test_only_a_single_row_is_cut_short():
    def shape(*lengths):
        (layout,) = lay_out(lengths, range(len(lengths)), 256, (32,))
        return layout.shrunk((1, 4), (8, 16, 64))[:2]

    assert [shape(7), shape(8), shape(7, 7), shape(16)] == [(1, 8), (1, 16), (1, 16), (1, 32)]
    assert [shape(20, 20), shape(*[20] * 5)] == [(4, 32), (8, 32)]
