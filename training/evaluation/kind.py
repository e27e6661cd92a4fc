"""What scoring needs to know about one kind of analysis, such as AMR graphs or derivations."""

import abc
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from ccg.result import Parse
from training.core.scores import Tally


class Entry(NamedTuple):
    """One sentence's analysis, gold or predicted.

    Attributes:
      value: The analysis, in whatever form its kind compares. None for a failure.
      text: The sentence, or nothing if the file does not give it.
      id: Its id, or nothing if the file gives none.
      place: Where it is, for messages: usually `file:line`.
      status: `complete`, `partial` or `failed`.
      problem: Why the entry could not be read, with its place. Such an entry is a failure.
      draw: Gives the derivation in SVG, if there is one. Only the error page calls it.
    """

    value: Any
    text: str = ""
    id: str = ""
    place: str = ""
    status: str = "complete"
    problem: str = ""
    draw: Callable[[], str] | None = None


def drawing(parse: Parse) -> Callable[[], str] | None:
    """The `draw` of a parse's entry."""
    return None if parse.status == "failed" else parse.derivation_svg


class Confusion(NamedTuple):
    """One error, worded so that its repeats can be counted. A missing side is empty.

    Attributes:
      topic: The heading that it is listed under, such as `Roles`.
    """

    topic: str
    gold: str
    predicted: str


Marked = list[tuple[str, bool]]  # Pieces of plain text, and whether each is marked as different.


class Difference(NamedTuple):
    """A gold analysis and a prediction, as the error page shows them side by side."""

    gold: Marked
    predicted: Marked
    confusions: list[Confusion]


class Kind(abc.ABC):
    """Reads, counts and contrasts the analyses of one kind of parser.

    Attributes:
      name: The `kind` of the parsers that make such analyses.
      notation: What its files hold, for messages.
      metric: The main metric. It is a key of each tally and of the scores.
      signature: Matches the start of some line in any file of this kind, and in no other's.
    """

    name: ClassVar[str]
    notation: ClassVar[str]
    metric: ClassVar[str]
    signature: ClassVar[re.Pattern]

    @abc.abstractmethod
    def read_gold(self, lines: Sequence[str], path: str) -> Iterable[Entry]:
        """The entries of a gold file. Raises `FormatError` for a bad one."""

    @abc.abstractmethod
    def read_predictions(self, lines: Sequence[str], path: str) -> Iterable[Entry]:
        """An entry for each prediction in a file, even one that cannot be read."""

    @abc.abstractmethod
    def predict(
        self, parser: Any, gold: Sequence[Entry], beam: int | None
    ) -> tuple[list[Entry], dict[str, Any]]:
        """A parser's entry for each gold one, and any scores that only a model has."""

    @abc.abstractmethod
    def count(self, predicted: Any, gold: Any) -> Tally:
        """One sentence's counts for each metric, from two values. `predicted` may be None."""

    @abc.abstractmethod
    def summarise(self, tallies: Sequence[Tally]) -> dict[str, Any]:
        """The scores of one sentence or of many, in percent."""

    @abc.abstractmethod
    def difference(self, predicted: Any, gold: Any) -> Difference:
        """Where two values differ. `predicted` may be None."""

    def file_scores(self, scores: dict[str, Any]) -> dict[str, Any]:
        """For a file that has these `scores`, the values of the keys that `predict` adds."""
        return {}

    def mismatch(self, predicted: Entry, gold: Entry) -> str:
        """Why two entries of the same sentence cannot be compared; nothing if they can."""
        return ""
