"""The trace of a search, for figures like the paper's 15 and 19: each group tried, and what the networks answered."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recognition.css.answers import Answers
from recognition.css.clusters import classes_of
from recognition.css.database import Database
from recognition.css.hierarchy import Level
from recognition.css.recognizers import AMBIGUOUS, verdicts
from recognition.css.scale_space import Contour
from recognition.proposing import Hypotheses
from recognition.results import points_json

# A heap has thousands of groups. Of each contour, the first ones are kept, and the last that led to hypotheses.
FIRST_STEPS = 60
LAST_STEPS = 40
MOST_FAILURES = 12  # contours on which nothing was recognised
OUTPUTS_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Attempt:
    """The search of one contour."""

    contour: Contour
    levels: list[Level]
    answers: Answers
    verified: list[tuple[Hypotheses, np.ndarray]]  # each batch, with the group of each hypothesis
    left: list[Contour] | None  # None if nothing was recognised


def record_attempt(trace: dict[str, Any], database: Database, attempt: Attempt) -> None:
    record = trace.setdefault("css", {"contours": [], "left_out": 0, "models": {}, "firing": database.settings.firing})
    recognised = attempt.left is not None
    if not recognised and sum(not contour["recognised"] for contour in record["contours"]) >= MOST_FAILURES:
        record["left_out"] += 1
        return
    poses: dict[int, list[dict]] = {}
    for hypotheses, groups in attempt.verified:
        for group, view, pose in zip(
            groups.tolist(), hypotheses.views.tolist(), hypotheses.scene_from_model, strict=True
        ):
            poses.setdefault(group, []).append({"view": view, "pose": pose.round(5).tolist()})
    readings = 2 if database.settings.both_ways else 1
    tried = (max(poses) if recognised else len(attempt.answers.groups) - 1) // readings + 1
    numbers = sorted({*range(min(tried, FIRST_STEPS)), *sorted({group // readings for group in poses})[-LAST_STEPS:]})
    deciding = set(attempt.verified[-1][1].tolist()) if recognised else set()
    steps = []
    for number in numbers:
        ways = range(readings * number, readings * (number + 1))
        read = [_step(database, attempt, group, poses.get(group, []), group in deciding) for group in ways]
        best = max(read, key=lambda step: (step["deciding"], len(step["hypotheses"]), step["outputs"][0]["output"]))
        steps.append(best | {"number": number + 1})
        for hypothesis in best["hypotheses"]:
            view = hypothesis["view"]
            if str(view) not in record["models"]:
                points = database.table.contours[view, ::2].astype(float).round(4).tolist()
                record["models"][str(view)] = {"part": database.view_parts[view], "points": points}
    record["contours"].append(
        {
            "points": points_json(attempt.contour.path[:: len(attempt.contour.path) // 1500 + 1]),
            "recognised": recognised,
            "groups": tried,
            "hypotheses": sum(map(len, poses.values())),
            "steps": steps,
        }
    )


def _step(database: Database, attempt: Attempt, group: int, hypotheses: list[dict], deciding: bool) -> dict[str, Any]:
    members, segments = attempt.answers.members(group), attempt.answers.segments
    codes, level = attempt.answers.codes[members], int(segments.levels[members[0]])
    by_bank = [bank.outputs(codes[None]) for bank in database.banks]
    said = np.concatenate([verdicts(outputs, database.settings.firing) for outputs in by_bank])
    outputs, views = (
        np.concatenate(by_bank, axis=1)[0],
        np.concatenate([views[:, 0] for views in database.output_views]),
    )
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
        "deciding": deciding,  # it was in the batch after which the contour was recognised
    }
