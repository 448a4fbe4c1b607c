"""What the pages show of a view, a training and a scene, as plain data."""

from typing import Any

import numpy as np

from recognition.css.classifier import classes_of
from recognition.css.database import Database
from recognition.css.hierarchy import apex_points, track
from recognition.css.recognizers import SIZES, adjacent_groups, verdicts
from recognition.css.scale_space import Contour, ScaleSpace, scale_space
from recognition.css.segments import Segments, centroidal_profiles, centroids, encode, model_contour, model_levels
from recognition.css.settings import Settings
from recognition.css.training import fingerprint
from recognition.geometry.outlines import Outline
from recognition.geometry.transforms import project

GALLERY_VIEWS = 60  # galleries are drawn from this many views, spread over the catalogue
GALLERY_SEGMENTS = 6


def upright_contour(outline: Outline) -> Contour:
    """A view's model contour as it is shown: y down, and fitted into a square from 0 to 100."""
    return Contour(_fitted(model_contour(outline).points * [1, -1 if outline.y_up else 1]))


def scale_space_figure(outline: Outline, settings: Settings, resampled: bool) -> dict[str, Any]:
    """Figures 3 and 4. Places are percentages of the contour's length, and so is sigma."""
    contour = upright_contour(outline)
    space = scale_space(contour, contour.length / settings.model_samples, resampled, settings.flatness)
    percent = 100 / contour.length
    return {
        "arches": [arch * percent for arch in _arches(space)],
        "apexes": np.reshape([(apex.place, apex.sigma) for apex in apex_points(space)], (-1, 2)) * percent,
        "stages": [
            {
                "sigma": stage.sigma * percent,
                "path": stage.path.round(2),
                "crossings": np.column_stack([np.interp(stage.crossings, stage.places, v) for v in stage.path.T]).round(
                    2
                ),
            }
            for stage in space.stages
        ],
    }


def _arches(space: ScaleSpace) -> list[np.ndarray]:
    """The track (place, sigma) of each zero-crossing, broken where it passes the contour's start."""
    first = space.stages[0]
    growing = [[(place, first.sigma)] for place in first.crossings]
    tracks = list(growing)
    for stage, below in zip(space.stages[1:], track(space), strict=True):
        before, growing = growing, []
        for place, forerunner in zip(stage.crossings, below, strict=True):
            if forerunner >= 0 and abs(before[forerunner][-1][0] - place) < space.contour.length / 2:
                growing.append(before[forerunner])
            else:
                growing.append([])
                tracks.append(growing[-1])
            growing[-1].append((place, stage.sigma))
    return [np.array(points) for points in tracks]


def hierarchy_figure(outline: Outline, settings: Settings, database: Database | None) -> list[dict[str, Any]]:
    """Figures 6, 7 and 11: each level's segments, with class and importance if `database` has learnt this view."""
    contour = upright_contour(outline)
    levels = model_levels(contour, settings)
    segments = encode(levels)
    learnt = _learnt(segments, fingerprint(outline), database) if database and database.settings == settings else None
    profiles = centroidal_profiles(segments.points)
    rows = [
        {
            "points": points.round(2),
            "centroid": centroid.round(2),
            "profile": _graph(profile),
            "moments": moments,
            **more,
        }
        for points, centroid, profile, moments, more in zip(
            segments.points,
            centroids(segments.points),
            profiles,
            segments.moments,
            learnt or [{}] * len(segments),
            strict=True,
        )
    ]
    return [
        {
            "sigma": 100 * level.sigma / contour.length,
            "segments": [rows[n] for n in np.flatnonzero(segments.levels == number)],
        }
        for number, level in enumerate(levels)
    ]


def _learnt(segments: Segments, model: str, database: Database) -> list[dict[str, Any]] | None:
    """Each segment's class, and the size of the smallest group with it for which the recognizers name this model."""
    bank = next((bank for bank in database.banks if model in bank.models), None)
    if bank is None:
        return None
    codes = database.classifier.codes(segments.moments, database.settings.graded)
    sizes = np.zeros(len(segments), int)
    for size in SIZES[::-1]:
        groups = adjacent_groups(segments.steps, size)
        sizes[groups[verdicts(bank.outputs(codes[groups]), database.settings.firing) == bank.models.index(model)]] = (
            size
        )
    return [
        {"class": int(number), "code": _bits(code), "important_in": int(size)}
        for number, code, size in zip(classes_of(codes), codes, sizes, strict=True)
    ]


def galleries(database: Database) -> list[dict[str, Any]]:
    """Each class that the catalogue's segments fall in, in order, with some of them in a standard position."""
    table, count = database.table, len(database.view_parts)
    views = np.unique(np.linspace(0, count - 1, GALLERY_VIEWS).astype(int))
    encoded = [encode(model_levels(Contour(table.contours[view]), database.settings)) for view in views]
    points = np.concatenate([segments.points for segments in encoded])
    owners = np.repeat(views, [len(segments) for segments in encoded])
    codes = database.classifier.codes(np.concatenate([segments.moments for segments in encoded]), graded=False)
    classes, figures = classes_of(codes), []
    for number in np.unique(classes):
        members = np.flatnonzero(classes == number)
        shown = members[np.unique(np.linspace(0, len(members) - 1, GALLERY_SEGMENTS).astype(int))]
        figures.append(
            {
                "class": int(number),
                "code": _bits(codes[members[0]]),
                "segments": len(members),
                "parts": len({database.view_parts[view] for view in owners[members]}),
                "examples": [{"part": database.view_parts[owners[n]], "points": _standing(points[n])} for n in shown],
            }
        )
    return figures


def back_projections(record: dict[str, Any], step: dict[str, Any]) -> list[np.ndarray]:
    """The model contours in the poses that one step of a scene's trace proposed."""
    return [
        project(np.array(hypothesis["pose"]), np.array(record["models"][str(hypothesis["view"])]["points"])).round(1)
        for hypothesis in step["hypotheses"]
    ]


def _graph(profile: np.ndarray) -> np.ndarray:
    """A profile as a line in a box 100 wide and 40 high, whose floor is zero."""
    return np.column_stack([np.linspace(0, 100, len(profile)), 40 - 40 * profile / profile.max()]).round(1)


def _fitted(points: np.ndarray) -> np.ndarray:
    low, high = points.min(0), points.max(0)
    return (points - (low + high) / 2) * 100 / (high - low).max() + 50


def _standing(segment: np.ndarray) -> np.ndarray:
    """A segment with its chord level and its bulge upwards, in a square from 0 to 100."""
    points = (segment - segment[0]) @ [1, 1j]
    points = points * np.exp(-1j * np.angle(points[-1]))
    level = np.column_stack([points.real, points.imag * (-1 if points.imag.mean() > 0 else 1)])
    return _fitted(level).round(1)


def _bits(code: np.ndarray) -> str:
    return "".join("1" if bit >= 0.5 else "0" for bit in code)
