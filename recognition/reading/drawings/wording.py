"""What the texts of a drawing say about lengths, units and the scale."""

import re

from recognition.reading.options import MM_PER_UNIT

_NUMBER = r"(?:\d{1,6}(?:[.,]\d{1,6})?|[.,]\d{1,6})"
_LENGTH = re.compile(
    rf"\(?(?:\d+ ?[x\u00d7] ?)?(?:[Øø⌀∅R]|%%c)? ?({_NUMBER}) ?(mm|cm|in\b|inch(?:es)?|\")?\)?"
    r"(?: ?(?:[±+-]|%%p).*| ?[a-h]\d\d?| typ\.?| ref\.?| thru)?",  # a tolerance, a fit or a remark
    re.IGNORECASE,
)
_SCALE_BAR = re.compile(rf'({_NUMBER}) ?(mm|cm|in|inch(?:es)?|")(?:\W+(?:burn|kerf|scale|ref).*)?', re.IGNORECASE)
_SCALE_WORD = re.compile(r"\b(scale|ma(ß|ss)stab|[ée]chelle|e?scala|schaal)|^M ?(?=\d+ ?:)", re.IGNORECASE)
_NO_SCALE = re.compile(r"not to scale|\bN\.?T\.?S\b|scale:? none|(ohne|nicht) ma(ß|ss)st", re.IGNORECASE)
_RATIO = re.compile(rf"(?<![\d.,:])({_NUMBER}) ?: ?({_NUMBER})(?![\d:])")
_UNIT_NOTE = re.compile(
    r"\b(?:dimensions?|dims|units?|ma(?:ß|ss)e|cotes|cotas|quote)\b[^\d]{0,24}?\b(mm|millimet|cm|centimet|inch|zoll)",
    re.IGNORECASE,
)
_NOTE = re.compile(
    r"\b(qty|quantity|pcs|thk|thick(ness)?|material|gauge|deburr|bend|fold|thru|typ|st(ü|ue)ck|stk|dicke|werkstoff)\b"
    r"|\d ?(mm|ga|off|°)(?![a-z])|\b(up|down) +\d|[Øø⌀∅±]|^\W*(\d+ ?[x\u00d7]|[x\u00d7] ?\d+|[RM]?\d*[.,]\d+)\W*$",
    re.IGNORECASE,
)
_REVISION = re.compile(r"\b(rev(ision)?|ver(sion)?|v|mk|issue|index|type?|size)\W*$", re.IGNORECASE)
_UNIT_STEMS = {"mm": "mm", "mi": "mm", "cm": "cm", "ce": "cm", "in": "in", '"': "in", "zo": "in"}
_LONGEST = 200  # characters that are looked at


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _mm_per(unit: str | None) -> float | None:
    return MM_PER_UNIT[_UNIT_STEMS[unit[:2].lower()]] if unit else None


def stated_length(text: str) -> tuple[float, float | None] | None:
    """The number in a text such as "Ø6,5" or "80 ±0.1", and the millimetres in the unit that it names."""
    found = _LENGTH.fullmatch(text.strip()[:_LONGEST])
    return (_number(found[1]), _mm_per(found[2])) if found and _number(found[1]) else None


def scale_bar_length(text: str) -> float | None:
    """In millimetres, if the text is a length with its unit and says nothing of a part, as "3 mm steel" does."""
    found = _SCALE_BAR.fullmatch(text.strip()[:_LONGEST])
    return _number(found[1]) * unit if found and (unit := _mm_per(found[2])) else None


def reads_as_a_note(text: str) -> bool:
    """Whether it tells the shop a quantity, a material, a size or a bend."""
    return bool(_NOTE.search(text[:_LONGEST]))


def names_a_revision(text: str) -> bool:
    """Whether a number after this text would be a revision or a type."""
    return bool(_REVISION.search(text[-_LONGEST:]))


def names_scale(text: str) -> bool:
    return bool(_SCALE_WORD.search(text))


def denies_scale(text: str) -> bool:
    """Unlike "do not scale", which stands on every sheet."""
    return bool(_NO_SCALE.search(text))


def stated_scale(text: str) -> float | None:
    """Real lengths over drawn ones: 2 for "1:2"."""
    found = _RATIO.search(text[:_LONGEST])
    drawn, real = map(_number, found.groups()) if found else (0, 0)
    return real / drawn if drawn and real else None


def noted_unit(text: str) -> float | None:
    """The millimetres in the unit of a note such as "All dimensions in inches"."""
    found = _UNIT_NOTE.search(text[:_LONGEST])
    return _mm_per(found[1]) if found else None
