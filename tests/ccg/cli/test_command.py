import pytest

from ccg.cli.command import COMMANDS, help_text, read_request
from ccg.errors import CcgError


def test_a_flag_file_reads_like_the_command_line(tmp_path):
    inner, outer = tmp_path / "inner.flags", tmp_path / "outer.flags"
    inner.write_text("--config.seed=1\n")
    outer.write_bytes(f"\ufeff--config=a.py\r\n# Why\r\n\r\n --flagfile={inner}".encode())
    command, flags, overrides = read_request([f"--flagfile={outer}", "--config.seed=2"])
    assert (command, flags.config) == ("train", "a.py")
    assert overrides == ["--config.seed=1", "--config.seed=2"]
    inner.write_text(f"--flagfile={outer}")
    with pytest.raises(CcgError, match="includes itself"):
        read_request(["--flagfile", str(outer)])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pars --model=m", "did you mean parse"),
        ("parse --modle=m", "did you mean --model"),
        ("evaluate --input=a", "either --model or --predictions"),
        ("evaluate --model=m --predictions=a", "not both"),
        ("evaluate --predictions=a --beam=2", "--beam needs --model"),
        ("evaluate --predictions=a --format=xml", "json|jsonl|html"),
        ("parse", "parse needs --model"),
        ("parse --model=m --beam=0", "not a positive integer"),
        ("parse --model=m --beam=wide", "--beam=wide"),
        ("parse --model=m in.txt", "--input=FILE"),
        ("parse --model=m --config.seed=1", "parse has no flag --config.seed"),
        ("--config=a.py --beam=2", "train has no flag --beam"),
        ("--model m --beam=2 lexicon", "lexicon has no flag --beam"),
        ("--flagfile=absent.flags", "absent.flags: cannot read"),
    ],
)
def test_mistakes(line, message):
    with pytest.raises(CcgError, match=message):
        read_request(line.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_every_command_and_flag(command):
    assert command in help_text("ccg", ["--help"])
    text = help_text("ccg", [command, "--help"])
    assert all(f"{name}:" in text for name in COMMANDS[command][1].split())
