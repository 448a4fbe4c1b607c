"""Recognition from top to bottom: trace, propose, verify, select, measure and report."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from recognition.compiled.threads import meanwhile
from recognition.errors import InputError
from recognition.index import Index
from recognition.indexing.catalogue import NOT_SEARCHED
from recognition.measuring.calibration.markers import shows_a_marker
from recognition.measuring.choosing import scale_in, window_for
from recognition.measuring.patterns import measured_patterns
from recognition.measuring.settings import Measuring
from recognition.measuring.surveying import Survey
from recognition.patterns.searching import blank_trace, search_patterns, with_patterns
from recognition.proposing import Proposer
from recognition.results import Result
from recognition.scoping.scopes import EVERYTHING, Scope
from recognition.scoping.turning import turned_patterns
from recognition.scoping.windows import Window
from recognition.tracing.scenes import TracedScene
from recognition.verification.examining import Examiner
from recognition.verification.faces.weighing import weigh_faces
from recognition.verification.pyramid import search_pyramid
from recognition.verification.reporting import best_rejections, detection_of, trace_of, unknown_of
from recognition.verification.unknowns import find_unknown_outlines, off_the_ground, with_refused
from recognition.verification.verifier import Verifier


def recognize(
    index: Index,
    pixels: np.ndarray,
    method: str = "auto",
    explain: bool = False,
    only: Collection[str] | None = None,
    measuring: Measuring | None = None,
    scope: Scope | None = None,
) -> Result:
    """Find the index's parts, or `only` some of them, in an image. The same input always gives the same result."""
    require_pixels(pixels)
    scope = scope or EVERYTHING
    search = partial(_search_window, index, index.proposers(method), explain, only, measuring, scope)
    result = search(window := window_for(pixels, scope, measuring))
    if wider := window.widened_for(result, scope):
        result = search(wider)
    return scope.narrowed(result)


def _search_window(
    index: Index,
    proposers: Mapping[str, Proposer],
    explain: bool,
    only: Collection[str] | None,
    measuring: Measuring | None,
    scope: Scope,
    window: Window,
) -> Result:
    scene, catalogue, patterns = TracedScene(window.pixels), index.catalogue, index.patterns(only)
    if patterns and (catalogue.chiralities(only) == NOT_SEARCHED).all():  # then the scene need not be traced
        scale = scale_in(window, measuring) if measuring else None
        result = Result(scene.size, (), scale=scale, trace=blank_trace() if explain else None)
    else:
        result = search_scene(index, scene, proposers, explain, only, measuring, window, scope)
    if patterns:
        detections, rejections = search_patterns(catalogue, patterns, window.pixels)
        turned = turned_patterns(detections, scope, catalogue, patterns)
        result = with_patterns(result, measured_patterns(turned, result.scale, measuring or Measuring()), rejections)
    return window.in_photo(result)


def require_pixels(pixels: np.ndarray) -> None:
    if pixels.dtype != np.uint8 or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError("a scene is a uint8 array, (height, width) or (height, width, 3) RGB, as read_image gives")


def search_scene(
    index: Index,
    scene: TracedScene,
    proposers: Mapping[str, Proposer],
    explain: bool = False,
    only: Collection[str] | None = None,
    measuring: Measuring | None = None,
    window: Window | None = None,
    scope: Scope = EVERYTHING,
) -> Result:
    """Outlines alone. The scene is what the `window` shows, and so is the result."""
    catalogue, window = index.catalogue, window or Window.of(scene.pixels)
    glance = meanwhile(lambda: (shows_a_marker(window.photo), off_the_ground(scene)))
    # At each size: trace the picture, verify what the methods propose, and select among the matches.
    verifier, fates = search_pyramid(scene, proposers, lambda each: Verifier(Examiner(catalogue, each), only, explain))
    weigh_faces(verifier, fates)
    found = [fate.match for fate in fates if fate.accepted]
    nothing_else = verifier.all_explained and len(found) == verifier.found
    has_markers, rest = (not window.is_whole and glance()[0], None) if nothing_else else glance()
    refused = [fate.match for fate in fates if fate.refusal]
    strangers = with_refused(find_unknown_outlines(scene, rest, found), refused, found)
    survey = Survey(verifier, measuring or Measuring(), has_markers, window, scope)
    named = survey.sort_by_size(found)
    result = Result(
        size=scene.size,
        detections=tuple(sorted((detection_of(match, catalogue) for match in named), key=lambda each: -each.score)),
        unknown=tuple(unknown_of(outline, catalogue) for outline in strangers),
        rejected=best_rejections(fates, catalogue),
        hypotheses_tested=verifier.tested,
        cut_short=verifier.cut_short,
    )
    result = survey.complete(result)
    return replace(result, trace=trace_of(verifier, fates, named, result)) if explain else result
