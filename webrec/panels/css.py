"""The css method's pages: a view's scale space and segments, a training's classes and networks, a scene's search."""

from typing import Any

import numpy as np
from django.http import QueryDict

from recognition import Part
from recognition.css import (
    DEFAULT,
    GALLERY_VIEWS,
    PAPER,
    SIZES,
    Database,
    back_projections,
    galleries,
    hierarchy_figure,
    scale_space_figure,
)
from recognition.indexing import Artefact
from webrec.panels.passes import Found, Pass, choice
from webrec.web.plots import Axes

CLASSES_PER_PAGE = 36
LEAST_LOSS = 1e-4  # the foot of a logarithmic axis


def part_panel(part: Part, artefact: Artefact | None, query: QueryDict) -> dict[str, Any]:
    view = choice(query, "view", len(part.views))
    database = Database.from_artefact(artefact) if artefact else None
    as_published, resampled = query.get("preset") == PAPER.name, query.get("space") != "css"
    settings = PAPER if as_published else database.settings if database else DEFAULT
    space = scale_space_figure(part.views[view - 1], settings, resampled)
    stages = space["stages"]
    sigmas = stages[0]["sigma"], 1.2 * stages[-1]["sigma"]
    axes = Axes("Place, % of the outline", "Sigma, % of the outline", (0, 100), sigmas, log_y=True)
    levels = hierarchy_figure(part.views[view - 1], settings, database)
    level = choice(query, "level", len(levels))
    return {
        "view": view,
        "views": range(1, len(part.views) + 1),
        "as_published": as_published,
        "resampled": resampled,
        "fewest_segments": settings.model_segments[0],
        "axes": axes,
        "arches": [axes.place(arch) for arch in space["arches"]],
        "apexes": axes.place(space["apexes"]).tolist(),
        "stages": [stage | {"row": axes.place(np.array([0, stage["sigma"]]))[1]} for stage in stages],
        "levels": levels,
        "level": level,
        "segments": levels[level - 1]["segments"] if levels else [],
    }


def training_panel(artefact: Artefact, query: QueryDict) -> dict[str, Any]:
    database = Database.from_artefact(artefact)
    if database is None:
        return {}
    bank = choice(query, "bank", len(database.banks))
    recognizers = [
        facts | {"name": f"Groups of {size}"}
        for size, facts in zip(SIZES, database.banks[bank - 1].facts, strict=True)
        if facts
    ]
    classifier = database.classifier.facts | {"name": "Segment classifier"}
    classes = galleries(database)
    firsts = classes[::CLASSES_PER_PAGE]
    page = choice(query, "classes", len(firsts))
    return {
        "classifier": classifier,
        "networks": [classifier, *recognizers],
        "bank": bank,
        "banks": range(1, len(database.banks) + 1),
        "bank_parts": [database.view_parts[view] for view in database.output_views[bank - 1].ravel() if view >= 0],
        "losses": [
            _loss_plot("Loss of the classifier", [classifier]),
            _loss_plot("Loss of the recognizers", recognizers),
        ],
        "galleries": classes[(page - 1) * CLASSES_PER_PAGE : page * CLASSES_PER_PAGE],
        "gallery_views": min(GALLERY_VIEWS, len(database.view_parts)),
        "first_classes": [gallery["class"] for gallery in firsts],
        "classes_page": page,
    }


def scene_panel(shown: Pass, wanted: Found, query: QueryDict) -> dict[str, Any]:
    contours = shown.steps["contours"]
    if not contours:
        return {}

    def found_by(step: dict[str, Any]) -> list[Found]:
        return [shown.found[each["number"]] for each in step["hypotheses"] if each.get("number") in shown.found]

    def interest(step: dict[str, Any]) -> tuple[bool, bool]:
        return wanted in found_by(step), step["deciding"]

    best = max(contours, key=lambda contour: max(map(interest, contour["steps"]), default=(False, False)))
    number = choice(query, "contour", len(contours), contours.index(best) + 1)
    contour = contours[number - 1]
    steps = [
        step | {"outlines": back_projections(shown.steps, step), "found": found_by(step)} for step in contour["steps"]
    ]
    return {
        "contours": contours,
        "left_out": shown.steps["left_out"],
        "firing": shown.steps["firing"],
        "number": number,
        "contour": contour,
        "steps": steps,
        "start": max(range(len(steps)), key=lambda place: interest(steps[place]), default=0),
    }


def _loss_plot(title: str, networks: list[dict]) -> dict[str, Any]:
    curves = [np.maximum(network["losses"], LEAST_LOSS) for network in networks]
    low, high = np.concatenate(curves).min(0), np.concatenate(curves).max(0)
    axes = Axes("Epoch", "Cross-entropy", (0, high[0]), (low[1] / 1.5, high[1] * 1.5), log_y=True)
    lines = [{"name": net["name"], "points": axes.place(curve)} for net, curve in zip(networks, curves, strict=True)]
    return {"title": title, "axes": axes, "lines": lines}
