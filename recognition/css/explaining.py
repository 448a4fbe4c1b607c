"""The trace of a search, for figures like the paper's 15 and 19: each group tried, and what the networks answered."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from recognition.css.answers import Answers
from recognition.css.classifier import classes_of
from recognition.css.database import Database
from recognition.css.hierarchy import Level
from recognition.css.recognizers import AMBIGUOUS, verdicts
from recognition.css.scale_space import Contour
from recognition.proposing import Hypotheses
from recognition.results import points_json

# A heap has thousands of groups. Of each contour, the first are kept, and the last that led to hypotheses.
FIRST_STEPS = 60
LAST_STEPS = 40
MOST_FAILURES = 12  # contours on which nothing was recognised
OUTPUTS_SHOWN = 3


class Batch(NamedTuple):
    first: int  # the number of its first hypothesis
    hypotheses: Hypotheses
    groups: np.ndarray  # that each hypothesis came from


@dataclass(eq=False)
class Attempt:
    """The search of one contour."""

    contour: Contour
    levels: list[Level]
    answers: Answers
    batches: list[Batch] = field(default_factory=list)
    tried_all: bool = False  # neither a sure match nor the limit of work ended it


def describe(database: Database, attempts: Sequence[Attempt], accepted: Collection[int]) -> dict[str, Any]:
    failures = [attempt for attempt in attempts if not _deciding_groups(attempt, accepted)]
    left_out = failures[MOST_FAILURES:]
    contours = [_contour(database, attempt, accepted) for attempt in attempts if attempt not in left_out]
    views = {each["view"] for contour in contours for step in contour["steps"] for each in step["hypotheses"]}
    models = {
        str(view): {"points": database.table.contours[view, ::2].astype(float).round(4).tolist()} for view in views
    }
    return {"contours": contours, "left_out": len(left_out), "models": models, "firing": database.settings.firing}


def _deciding_groups(attempt: Attempt, accepted: Collection[int]) -> set[int]:
    """Those whose hypotheses became detections."""
    return {
        int(batch.groups[number - batch.first])
        for batch in attempt.batches
        for number in accepted
        if 0 <= number - batch.first < len(batch.groups)
    }


def _contour(database: Database, attempt: Attempt, accepted: Collection[int]) -> dict[str, Any]:
    poses: dict[int, list[dict]] = {}
    for first, hypotheses, groups in attempt.batches:
        for row, (group, view) in enumerate(zip(groups.tolist(), hypotheses.views.tolist(), strict=True)):
            pose = hypotheses.scene_from_model[row].round(5).tolist()
            poses.setdefault(group, []).append({"number": first + row, "view": view, "pose": pose})
    readings, deciding = 2 if database.settings.both_ways else 1, _deciding_groups(attempt, accepted)
    tried = (len(attempt.answers.groups) - 1 if attempt.tried_all else max(poses)) // readings + 1
    last = sorted({group // readings for group in poses})[-LAST_STEPS:]
    steps = []
    for number in sorted({*range(min(tried, FIRST_STEPS)), *last, *(group // readings for group in deciding)}):
        ways = range(readings * number, readings * (number + 1))
        read = [_step(database, attempt, group, poses.get(group, []), group in deciding) for group in ways]
        best = max(read, key=lambda step: (len(step["hypotheses"]), step["outputs"][0]["output"]))
        steps += [step | {"number": number + 1} for step in [each for each in read if each["deciding"]] or [best]]
    return {
        "points": points_json(attempt.contour.path[:: len(attempt.contour.path) // 1500 + 1]),
        "recognised": bool(deciding),
        "groups": tried,
        "hypotheses": sum(map(len, poses.values())),
        "steps": steps,
    }


def _step(database: Database, attempt: Attempt, group: int, hypotheses: list[dict], deciding: bool) -> dict[str, Any]:
    members, segments = attempt.answers.members(group), attempt.answers.segments
    codes, level = attempt.answers.codes[members], int(segments.levels[members[0]])
    by_bank = [bank.outputs(codes[None]) for bank in database.banks]
    said = np.concatenate([verdicts(outputs, database.settings.firing) for outputs in by_bank])
    outputs = np.concatenate(by_bank, axis=1)[0]
    views = np.concatenate([views[:, 0] for views in database.output_views])
    strongest = [output for output in np.argsort(-outputs) if views[output] >= 0][:OUTPUTS_SHOWN]
    named = attempt.answers.named_views[attempt.answers.named_groups == group].tolist()
    named = [hypothesis["view"] for hypothesis in hypotheses] + named
    if named or (said >= 0).any():
        answer = "named" if named else "unconfirmed"
    else:
        answer = "ambiguous" if AMBIGUOUS in said else "null"
    return {
        "level": level + 1,
        "sigma": round(attempt.levels[level].sigma, 1),
        "segments": segments.points[members, ::2].round(1).tolist(),
        "classes": classes_of(codes).tolist(),
        "answer": answer,
        "named": database.view_parts[named[0]] if named else None,
        "outputs": [{"part": database.view_parts[views[n]], "output": round(float(outputs[n]), 3)} for n in strongest],
        "hypotheses": hypotheses,
        "deciding": deciding,
    }
