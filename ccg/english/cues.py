"""Words that tell which reading a value has, as "weighs" does for "ten pounds".

Each pattern matches a whole word in lower case.
"""

import re

from ccg.english.morphology import word_set

WEIGHT = re.compile(
    r"weigh.*|heav(y|ier)|lighter|overweight|lift.*|fat|diet.*|shed|los(e|es|t|ing)|carr(y|ie.)"
)
PRICE = re.compile(
    r"costs?|pa(y|ys|id|ying)|spen[dt].*|earn.*|worth|price.*|owe.?|fine.?|s[eo]l[ld]"
)
ANGLE = re.compile(
    r"angle.?|turn(s|ed)?|rotat.*|tilt.*|slope.?|l(at|ong)itude|north|south|east|west|arc|ben(ds?|t)"
)
HEAT = re.compile(r"oven|heat.*|temp(eratures?)?|thermostat|cold.*|hot.*|warm.*|free[sz].*|boil.*")
STUDY = re.compile(r"earn.*|holds?|universit.*|college.?|award.*|academic|separation|freedom")
RATIO = re.compile(r"ratios?|odds|scale|dilut.*|verses?")
CALL = re.compile(r"call.*|r[ia]ng|(tele)?phone.*|dial.*|tel|fax.*|text|mobile|hotline|contact")
APPOINTMENT = re.compile(
    r"""meet.*|met|leav.*|left|arriv.*|call.*|start.*|beg[iau]n.*|open.*|clos(e|es|ed)|end(s|ed)?
    |w[ao]ke.?|dinner|lunch|breakfast|train|bus|flight|come|came|[a-z]+day|tomorrow|tonight""",
    re.VERBOSE,
)
# After one of these, "from A to B" has two roles, and is not a range.
CHANGE = re.compile(
    r"""r[io]se.?|rising|rais.*|f[ae]ll.*|gr[oe]w.*|(in|de)creas.*|drop.*|mov.*|postpon.*|chang.*
    |climb.*|jump.*|cut|reduc.*|declin.*|s(hr)?[ai]nk|slip.*|gain.*|soar.*|go(es)?|went|add.*|up|down|reschedul.*""",
    re.VERBOSE,
)
CONTEST = re.compile(
    r"w[io]ns?|beat.*|los[te]s?|scor.*|vot(ed?|es)|drew|defeat.*|victory|tied|lea?d"
)
# A number after one of these names something, and counts nothing.
LABEL = re.compile(
    r"""(?:fig(?:ure)?|table|section|chapter|page|line|row|room|article|lane|step|verse|residue|number
    |version|item|exhibit|appendix|question|grade|route|gate|platform|seat|floor|p(?=\.))
    (?P<plural>s)?\.?|(?P<pages>pp)\.?""",
    re.VERBOSE,
)
# After one of these, "about" brings in a topic.
TOPIC = re.compile(
    r"""(talk|think|worr|car|complain|writ|read|speak|hear|know|ask|argu|dream|forg[eo]t|learn)
    (e?[sd]?|ing|y|ie[sd])|thought|wrote|spoke|knew|told|story|book|how|what|news""",
    re.VERBOSE,
)
EXTENTS = word_set("long tall high wide deep thick away above below apart")
APPROXIMATORS = (
    *((word,) for word in ("about", "around", "approximately", "roughly", "nearly", "almost")),
    *((word, "than") for word in ("more", "less", "fewer")),
    *(("at", word) for word in ("least", "most")),
)
# These bound an amount only where they cannot be prepositions, as they are in "over 3 years".
BOUNDS = (("over",), ("under",), ("up", "to"))
ROUGH_COUNTS = ("several", "few", "many")
