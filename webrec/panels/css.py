"""The css method's pages: a view's scale space and segments, a training's classes and networks, a scene's search."""

from typing import Any

import numpy as np
from django.http import QueryDict

from recognition.artefacts import Artefact
from recognition.css import figures
from recognition.css.database import Database
from recognition.css.groups import SIZES
from recognition.css.settings import DEFAULT, PAPER
from recognition.outlines import Part
from webrec.plots import Axes

CLASSES_PER_PAGE = 36
LEAST_LOSS = 1e-4  # the foot of a logarithmic axis


def part_panel(part: Part, artefact: Artefact | None, query: QueryDict) -> dict[str, Any]:
    view = _choice(query, "view", len(part.views))
    database = Database.from_artefact(artefact) if artefact else None
    as_published, resampled = query.get("preset") == PAPER.name, query.get("space") != "css"
    settings = PAPER if as_published else database.settings if database else DEFAULT
    space = figures.scale_space_figure(part.views[view - 1], settings, resampled)
    stages = space["stages"]
    sigmas = stages[0]["sigma"], 1.2 * stages[-1]["sigma"]
    axes = Axes("Place, % of the outline", "Sigma, % of the outline", (0, 100), sigmas, log_y=True)
    levels = figures.hierarchy_figure(part.views[view - 1], settings, database)
    level = _choice(query, "level", len(levels))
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
    bank = _choice(query, "bank", len(database.banks))
    recognizers = [
        facts | {"name": f"Groups of {size}"}
        for size, facts in zip(SIZES, database.banks[bank - 1].facts, strict=True)
        if facts
    ]
    classifier = database.classifier.facts | {"name": "Segment classifier"}
    galleries = figures.galleries(database)
    firsts = galleries[::CLASSES_PER_PAGE]
    page = _choice(query, "classes", len(firsts))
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
        "galleries": galleries[(page - 1) * CLASSES_PER_PAGE : page * CLASSES_PER_PAGE],
        "gallery_views": min(figures.GALLERY_VIEWS, len(database.view_parts)),
        "first_classes": [gallery["class"] for gallery in firsts],
        "classes_page": page,
    }


def scene_panel(trace: dict, artefact: Artefact, query: QueryDict) -> dict[str, Any]:
    record = trace.get("css")
    if not record:
        return {}
    first_found = next((place for place, contour in enumerate(record["contours"], 1) if contour["recognised"]), 1)
    number = _choice(query, "contour", len(record["contours"]), first_found)
    contour = record["contours"][number - 1]
    steps = [step | {"outlines": figures.back_projections(record, step)} for step in contour["steps"]]
    return {
        "contours": record["contours"],
        "left_out": record["left_out"],
        "firing": record["firing"],
        "number": number,
        "contour": contour,
        "steps": steps,
        "start": next((place for place, step in enumerate(steps) if step["deciding"]), 0),
    }


def _loss_plot(title: str, networks: list[dict]) -> dict[str, Any]:
    curves = [np.maximum(network["losses"], LEAST_LOSS) for network in networks]
    low, high = np.concatenate(curves).min(0), np.concatenate(curves).max(0)
    axes = Axes("Epoch", "Cross-entropy", (0, high[0]), (low[1] / 1.5, high[1] * 1.5), log_y=True)
    lines = [{"name": net["name"], "points": axes.place(curve)} for net, curve in zip(networks, curves, strict=True)]
    return {"title": title, "axes": axes, "lines": lines}


def _choice(query: QueryDict, name: str, count: int, default: int = 1) -> int:
    """A number from 1 to `count` that the query asks for."""
    return {str(number): number for number in range(1, count + 1)}.get(query.get(name, ""), default)
