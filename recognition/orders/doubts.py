"""What can keep a piece from making an order complete."""

from enum import StrEnum


class Doubt(StrEnum):
    """The gravest first."""

    FAULTY = "faulty"
    DISPUTED = "disputed"
    UNDECIDED = "undecided"
    ASSUMED = "assumed"
    DEVIATING = "deviating"
    UNCHECKED = "unchecked"
    OUTDATED = "outdated"
    STACKED = "stacked"
    PARTLY_SEEN = "partly-seen"
    ASTRAY = "astray"
    TYPED_TWICE = "typed-twice"

    @property
    def remark(self) -> str:
        """It follows a number."""
        return _WORDS[self][0]

    @property
    def reason(self) -> str:
        """It follows "1 piece" or "2 pieces"."""
        return _WORDS[self][1]

    @property
    def remedy(self) -> str:
        return _WORDS[self][2]


_WORDS = {
    Doubt.FAULTY: ("faulty", "failed the check against the drawing", "Replace what failed, and retake the photo"),
    Doubt.DISPUTED: ("disputed", "got different names or verdicts in two photos", "Give both the same verdict"),
    Doubt.UNDECIDED: ("undecided", "could be more than one of the order's parts", "Choose the part, or give a scale"),
    Doubt.ASSUMED: ("assumed", "could be a lookalike that was not ordered", "Choose the part, or give a scale"),
    Doubt.DEVIATING: ("deviating", "differed from the drawing", "Accept what is good, or set a tolerance"),
    Doubt.UNCHECKED: ("unchecked", "could not be checked against the drawing", "Lay parts apart, and give a scale"),
    Doubt.OUTDATED: ("unchecked", "had no check with today's tolerance and drawing", "Recognise the photo again"),
    Doubt.STACKED: ("unchecked", "could not be checked under the top of a stack", "Spread the stack out"),
    Doubt.PARTLY_SEEN: ("partly seen", "lay partly hidden or outside the frame", "Accept what is whole, or retake"),
    Doubt.ASTRAY: ("in doubt", "did not show in another photo of the same place", "Accept what is there, or retake"),
    Doubt.TYPED_TWICE: ("in doubt", "lay in a stack that has two different quantities", "Type the quantity again"),
}
