"""The installed `ccg` command, and `python -m ccg`."""

from main import run

if __name__ == "__main__":
    run()
