"""Which pixels of a photo are part and which are ground.

The ground is what can be reached from the frame over ground colours without crossing a sharp edge. The parts are what
neither the ground nor a shadow on it explains. What lies between, mostly shadow, is divided along the sharpest edge.
"""

import cv2
import numpy as np

from recognition.reading.photos.edges import (
    HUE_WEIGHT,
    LEAST_SHARPNESS,
    Edges,
    sharpness_of,
    steepness_of,
    without_grain,
)
from recognition.reading.photos.ground import Likeness, compare_with_ground, log_colours, plain_colours
from recognition.reading.photos.holes import find_holes
from recognition.reading.photos.marks import Marks
from recognition.reading.photos.regions import (
    distances,
    filled,
    frame_band,
    grown,
    label,
    opened,
    reaching,
    regions,
    shrunk,
)
from recognition.reading.photos.shadows import cast_shadows, dimming
from recognition.reading.photos.walking import BRUSH_SLACK, Divider

_FOREIGN = 1.3  # a likeness beyond this is not the ground's
_HARD_SHADOW = 5  # pixels: a rim this wide may be a contact shadow, so the edges decide it
_PLAIN = 0.2  # in log colours, how much a plain ground varies
_LAYERS = (0.06, 0.12, 0.2, 0.3, 0.45)  # shares of the contrast at the main edges
_LEAST_STEP = (0.05, 0.15)  # in log colours, beside a pale part and a bold one
_LEAST_OBJECT = 0.0004  # of the image


def segment(
    pixels: np.ndarray, marks: Marks, field: np.ndarray, known: np.ndarray | None = None
) -> tuple[np.ndarray, Edges]:
    """A mask of all objects within the `field`, and the edges. The ground is `known`, or shows at the rim."""
    colours = cv2.GaussianBlur(log_colours(pixels), (0, 0), 0.8)
    steepness = steepness_of(colours)
    sharpness = sharpness_of(colours, steepness)
    known = _rim(field, max(2, min(field.shape) // 30)) if known is None else known
    likeness, sharp, outside = _learn_ground(colours, sharpness, known, field, marks)
    shaded = (
        _flood((likeness.shaded < _FOREIGN) & ~sharp, _rim(field, 2) & (likeness.lit < 1) | marks.is_ground) | ~field
    )
    cores = _cores(likeness, shaded) & ~outside
    contrast = likeness.contrast
    main_contrast = float(np.quantile(contrast[cores & sharp], 0.9)) if (cores & sharp).any() else 0
    edges = Edges(colours, sharp, float(np.clip(0.12 * main_contrast, *_LEAST_STEP)))
    cores &= _peeled(cores | grown(cores, _HARD_SHADOW) & ~shaded & ~outside, contrast, main_contrast, edges)
    cores |= _plateaus(likeness, steepness, edges) & field
    smooth = _smoother_than_ground(steepness, known) & field
    divide = Divider(edges, marks._replace(beyond=marks.beyond | ~field))
    is_part, is_ground = divide.marks.is_part, divide.marks.is_ground
    solid = divide(cores | smooth, outside & ~grown(smooth, 8))
    whole = filled(reaching(solid, solid, _LEAST_OBJECT * solid.size) | reaching(solid, is_part))
    light = dimming(plain_colours(colours), plain_colours(colours - likeness.offsets))
    shadows = cast_shadows(whole, light, edges) & ~grown(is_part, BRUSH_SLACK)
    if shadows.any():
        likeness = likeness.with_ground_at(shadows)
        bare = reaching(~whole | grown(shadows, 2) | grown(shadows, BRUSH_SLACK) & (likeness.lit < 1), ~whole)
        whole = filled(
            divide(opened(~grown(bare, 1), 2) | whole & ~grown(shadows, 8), ~whole | bare & shrunk(shadows, 1))
        )
    holes = find_holes(whole, likeness, edges, smooth, light) | whole & is_ground
    holes &= ~reaching(holes, is_part)
    if not holes.any():
        return whole, edges
    near = grown(holes, 2) | grown(holes, _HARD_SHADOW) & (likeness.shaded < _FOREIGN)
    return whole & divide(whole & (~near | ~shrunk(whole, 2) & ~grown(holes, 1)), ~whole | holes), edges


def _rim(field: np.ndarray, width: int) -> np.ndarray:
    box = np.ones((2 * width + 1,) * 2, np.uint8)
    return field & (cv2.erode(field.view(np.uint8), box, borderValue=0) == 0)


def ground_at_corners(pixels: np.ndarray) -> np.ndarray | None:
    """Where the rim shows a plain ground, if a close crop has left it the corners and not the whole rim."""
    colours = cv2.GaussianBlur(log_colours(pixels), (0, 0), 0.8)
    rim = frame_band(colours.shape, max(2, min(colours.shape[:2]) // 30))
    corners = np.zeros_like(rim)
    corners[np.ix_([0, -1], [0, -1])] = True
    distance = np.linalg.norm((colours - np.median(colours[corners], axis=0)) * HUE_WEIGHT, axis=2)
    known = rim & reaching(distance < _PLAIN, corners)
    if known[corners].sum() < 3 or not 0.25 < known[rim].mean() < 0.95:
        return None
    # Vignetting also sets the corners apart, but by degrees.
    return known if np.median(distance[rim & ~known]) > 1.5 * _PLAIN else None


def _learn_ground(
    colours: np.ndarray, sharpness: np.ndarray, known: np.ndarray, field: np.ndarray, marks: Marks
) -> tuple[Likeness, np.ndarray, np.ndarray]:
    """Each pixel's likeness to the ground, the edges sharper than the ground's own, and the well-lit ground."""
    if (unbrushed := known & ~grown(marks.is_part, BRUSH_SLACK)).any():
        known = unbrushed
    # The frame shows the ground, and the ground that this finds shows it better.
    for trusted in (False, True):
        likeness = compare_with_ground(colours, known, trusted)
        usual = sharpness[known & (likeness.lit <= max(1.5, likeness.lit[known].min()))]
        least = max(LEAST_SHARPNESS, 1.3 * float(np.quantile(usual, 0.99)))
        sharp = without_grain(sharpness, least)
        outside = _flood((likeness.lit < 1) & ~sharp & field, _rim(field, 2) & (likeness.lit < 1) | marks.is_ground)
        rest = opened(~outside & field, 4)
        clear = ~grown(rest, 3) & ~marks.is_part & field
        known = clear if clear.sum() > known.sum() else known
    return likeness, sharp, outside | ~field


def _flood(passable: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """What can be reached from the sources, without seeping through a small break in an edge."""
    return grown(reaching(shrunk(passable, 2), grown(sources, 3)), 2)


def _cores(likeness: Likeness, shaded: np.ndarray) -> np.ndarray:
    """What is surely part: colours that no shadow explains, and whatever lies well behind a sharp edge."""
    lightness = np.ascontiguousarray(likeness.offsets[..., 0])
    deep = ~grown(shaded, _HARD_SHADOW)
    foreign = opened(likeness.shaded > _FOREIGN, 1)
    thin = opened(~grown(shaded, 1) & (likeness.lit > 2) & ~grown(foreign, _HARD_SHADOW), 1)
    # A shadow is darkest where it meets the part.
    contact = (lightness < -0.2) & ~deep & grown(opened(deep, 2), _HARD_SHADOW + 2) & (likeness.shaded < 3)
    # A bright part glows onto the ground beside it, most of all in narrow bays.
    brightest = cv2.dilate(lightness, np.ones((11, 11), np.uint8))
    glow = reaching((lightness > 0) & (lightness < 0.45 * brightest) & (brightest > 0.4) | shaded, shaded) & ~shaded
    return reaching((deep | foreign | thin) & ~contact & ~glow, likeness.lit > 1.5, 12)


def _peeled(cores: np.ndarray, contrast: np.ndarray, main_contrast: float, edges: Edges) -> np.ndarray:
    """Without what fades into the ground, the faintest first: a tint, a glow or a shadow. A part ends at an edge."""
    before = cores
    for share in _LAYERS:
        boundary, supported = edges.boundary(cores)
        layer, loose = cores & (contrast < share * main_contrast), boundary & ~supported
        if not (layer & loose).any():
            continue
        numbers, facts = label(layer & ~edges.sharp)
        lengths, loose_lengths = (np.bincount(numbers[each], minlength=len(facts)) for each in (boundary, loose))
        # A patch goes whole if most of its boundary is loose, and else just behind the loose stretches.
        behind = (distances(loose) < distances(supported) + 2) & (loose_lengths > 6)[numbers]
        fades = (numbers > 0) & ((2 * loose_lengths > lengths)[numbers] | behind)
        cores = cores & ~(grown(fades, 2) & layer)
    cores = reaching(cores, contrast > _LAYERS[2] * main_contrast) | reaching(cores, cores, _LEAST_OBJECT * cores.size)
    # Through a gap in an edge the peeling can reach a pale area of the part, which has edges on its other sides.
    rim, on_edges = edges.boundary(before)
    for window, area in regions(opened(before & ~cores, 2), 40):
        outer = grown(area, 4) & rim[window]
        if on_edges[window][outer].sum() > 0.45 * outer.sum() or edges[window].support(area) > 0.75:
            cores[window] |= grown(area, 1) & before[window]
    # The foot of an edge is left undecided too, or the walks that start beside it would end on the part.
    foot = contrast < 0.5 * cv2.dilate(contrast, np.ones((7, 7), np.uint8))
    return cores & ~(foot & grown(~filled(cores), 3))


def _plateaus(likeness: Likeness, steepness: np.ndarray, edges: Edges) -> np.ndarray:
    """Grey steel can be just as dark as its shadow, but it ends abruptly on the lit side or all round."""
    found, lit_edge = np.zeros_like(edges.sharp), grown(edges.sharp, 3) & (likeness.lit < 1.3)
    level = (likeness.lit > 1.5) & ~edges.sharp & (cv2.blur(steepness, (3, 3)) < 1.2 * LEAST_SHARPNESS)
    for window, plateau in regions(opened(level, 4), 200):
        around = grown(plateau, 7) & ~grown(plateau, 5)
        if lit_edge[window][around].sum() > 0.15 * around.sum() or edges[window].support(grown(plateau, 2)) > 0.7:
            found[window] |= shrunk(plateau, 2)
    return found


def _smoother_than_ground(steepness: np.ndarray, known: np.ndarray) -> np.ndarray:
    """On a patterned ground, a part may have one of the pattern's colours and still lack the pattern."""
    roughness = cv2.blur(steepness, (9, 9))
    least = np.quantile(roughness[known], 0.02)
    if least < 0.7 * LEAST_SHARPNESS:
        return np.zeros_like(known)
    smooth = roughness < 0.6 * least
    return reaching(roughness < 0.8 * least, opened(smooth, 3), 100)
