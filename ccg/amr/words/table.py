"""The word lists that an AMR model keeps: frames, related words, role nouns and places.

>>> table = WordTable(places={"chile": "country"})
>>> table.name_type(["Chile"]), table.name_type(["Grand", "Palm", "Hotel"])
('country', 'hotel')
>>> table.name_type(["University", "of", "Chile"]), table.name_type(["Okonkwo"])
('university', '')
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccg.english.morphology import by_word

UNLISTED_SENSE = "-00"  # AMR's mark of a verb that PropBank lacks.
UNLISTED_ROLES = 0b111  # Such a verb may have ARG0, ARG1 and ARG2.

# The types of names by their last word, or by the word before "of".
_TYPE_BY_HEAD = by_word(
    {
        "company": "inc corp corporation co company ltd llc plc gmbh airlines airways bank motors "
        "industries holdings technologies systems",
        "university": "university college",
        "school": "school academy",
        "research-institute": "institute laboratory laboratories",
        "government-organization": "ministry department parliament congress senate court bureau",
        "organization": "organization organisation association foundation society federation",
        "political-party": "party",
        "military": "army navy",
        "league": "league",
        "team": "fc",
        "newspaper": "times herald tribune gazette",
        "city": "city",
        "county": "county",
        "province": "province",
        "city-district": "district",
        "road": "street avenue road highway boulevard",
        "island": "island islands",
        "mountain": "mountain mountains",
        "treaty": "treaty protocol",
        "law": "act",
        "award": "award prize",
        "worship-place": "cathedral temple mosque abbey",
        "sports-facility": "stadium arena",
        "building": "building tower",
        "theater": "theater theatre",
    }
) | {
    word: word
    for word in """airport bay bridge canal canyon desert festival forest gulf hospital hotel lake
    library museum ocean palace park peninsula restaurant river sea square station strait tunnel
    valley war zoo""".split()  # noqa: SIM905
}
_TYPE_BY_FIRST_WORD = by_word(
    {
        "lake": "lake",
        "river": "river",
        "mountain": "mount mt",
        "hotel": "hotel",
        "storm": "hurricane typhoon",
        "person": "mr mrs ms dr",
    }
)


class WordTable(NamedTuple):
    """What the word lists say. The tables of older models have only the first three fields.

    Attributes:
      frames: Each frame's roles: bit n is set if it has ARGn.
      related: For a word, the concepts or verbs that it is listed with. The words of a phrasal
        verb are joined by hyphens.
      role_nouns: 1 for a role in an organisation, 2 for a role in a relationship.
      unused: The frames that PropBank has but AMR writes in another way, such as `unsafe-01`.
      synonyms: For a frame, another that its gloss names and that has the same core roles.
      places: The type of each lower-cased name of a country, a capital or a region.
      demonyms: The name of the place for each lower-cased word such as "chilean".
    """

    frames: Mapping[str, int] = {}
    related: Mapping[str, Sequence[str]] = {}
    role_nouns: Mapping[str, int] = {}
    unused: Sequence[str] = ()
    synonyms: Mapping[str, str] = {}
    places: Mapping[str, str] = {}
    demonyms: Mapping[str, str] = {}

    @property
    def has_propbank(self) -> bool:
        """Whether it has all of PropBank, so that a frame that it lacks does not exist."""
        return bool(self.unused)

    def place_of(self, demonym: str) -> str:
        """The place of a lower-cased demonym, which may be plural; empty for any other word."""
        return self.demonyms.get(demonym) or self.demonyms.get(demonym.removesuffix("s"), "")

    def name_type(self, parts: Sequence[str]) -> str:
        """The type of the name with these words, such as `country`; empty if it is not known."""
        words = [part.lower().replace(".", "") for part in parts]
        if listed := self.places.get(" ".join(words)):
            return listed
        if len(words) < 2:
            return ""
        head = words[words.index("of", 1) - 1] if "of" in words[1:] else words[-1]
        return _TYPE_BY_HEAD.get(head) or _TYPE_BY_FIRST_WORD.get(words[0], "")
