import pytest

from experiments import accelerator
from training.run import load_config


@pytest.mark.parametrize("name", accelerator.TRAININGS)
def test_the_short_runs_use_real_fields(name):
    spec, *fields = accelerator.TRAININGS[name].split()
    assert load_config(spec, [f"--config.{field}" for field in fields]).corpus == "sample"


def test_every_problem_is_reported_and_stops_no_other_check(monkeypatch, capsys):
    def apart(function, name=None, *_, env=None):
        if function is accelerator.devices:
            return ["cpu"]
        if name in ("broken", "joint"):
            raise RuntimeError("out of memory")
        return {"F1": 70.0 if env or name != "wrong" else float("nan")}

    monkeypatch.setattr(accelerator, "apart", apart)
    problems = accelerator.check(["broken", "wrong", "right"], ["joint", "syntax"], None)
    starts = ["JAX found no", "parsing with broken", "wrong scores nan", "training joint"]
    assert all(p.startswith(start) for p, start in zip(problems, starts, strict=True))
    assert "| right | 70.0 | 70.0 |" in capsys.readouterr().out
