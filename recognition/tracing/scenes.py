"""A scene with what has been traced in it. Each stage is computed when first asked for, and shared."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import cv2
import numpy as np

from recognition.tracing.curves import Pieces, cut_pieces, find_borders, join_pieces
from recognition.tracing.edges import Edges, colour_channels, find_edges
from recognition.tracing.orientation_maps import map_orientations
from recognition.tracing.polylines import Curves
from recognition.tracing.ridges import find_ridges, salient_ridges, with_ridges
from recognition.tracing.salience import Salient, find_salient, keep_runs

Traced = TypeVar("Traced")


class _stage(Generic[Traced]):
    """As `cached_property`, whose lock in Python 3.11 would let only one scene be traced at a time."""

    def __init__(self, compute: Callable[[Any], Traced]) -> None:
        self._compute = compute

    def __get__(self, scene: object, owner: type | None = None) -> Traced:
        traced = vars(scene)[self._compute.__name__] = self._compute(scene)
        return traced


class TracedScene:
    ridge_count = 0  # so many of its first edges are the middles of thin lines
    attention = 1.0  # the share of its usual allowances that a search of it gets

    def __init__(self, pixels: np.ndarray, reduction: int = 1) -> None:
        """`pixels` is uint8, (height, width) grey or (height, width, 3) RGB. The photo is `reduction` times larger."""
        self.pixels, self.reduction = pixels, reduction
        self.size = (pixels.shape[1], pixels.shape[0])
        self.megapixels = self.size[0] * self.size[1] / 1e6
        self._copies = {1: pixels}

    def reduced(self, factor: int) -> "TracedScene":
        return TracedScene(self._copy(factor), self.reduction * factor)

    def _copy(self, factor: int) -> np.ndarray:
        """OpenCV halves a picture several times as fast as it reduces it by any other factor."""
        if factor not in self._copies:
            step = factor if factor % 2 else 2
            larger, (width, height) = self._copy(factor // step), (side // factor for side in self.size)
            whole = larger[: height * step, : width * step]
            self._copies[factor] = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
        return self._copies[factor]

    def focused(self, focus: np.ndarray) -> "FocusedScene":
        """The same edges, with curves only within a mask."""
        scene = FocusedScene(self.pixels, focus, self.attention, self.reduction)
        vars(scene).update(channels=self.channels, edges=self.edges, salient=self.salient)
        return scene

    def with_every_edge(self) -> "TracedScene | None":
        """The same edges, all taken as salient, or None if they already are."""
        if self.salient.flags.all():
            return None
        scene = TracedScene(self.pixels, self.reduction)
        vars(scene).update(
            channels=self.channels, edges=self.edges, salient=find_salient(self.edges, 0, every_edge=True)
        )
        return scene

    @_stage
    def channels(self) -> np.ndarray:
        return colour_channels(self.pixels)

    @_stage
    def edges(self) -> Edges:
        return find_edges(self.channels)

    @_stage
    def salient(self) -> Salient:
        return find_salient(self.edges, self.megapixels)

    @_stage
    def orientation_maps(self) -> np.ndarray:
        return map_orientations(self.edges.table, np.flatnonzero(self.salient.flags), *self.edges.edge_at.shape)

    @_stage
    def pieces(self) -> Pieces:
        return cut_pieces(self.channels, self.edges, self.salient)

    @_stage
    def curves(self) -> Curves:
        return join_pieces(self.channels, self.edges, self.pieces, by_colour=True)

    @_stage
    def smooth_curves(self) -> Curves:
        return join_pieces(self.channels, self.edges, self.pieces, by_colour=False)

    @_stage
    def borders(self) -> Curves:
        return find_borders(self.channels)


class FocusedScene(TracedScene):
    """A scene whose curves are traced only within `focus`, a mask of any size over it. Its edges are all there."""

    def __init__(self, pixels: np.ndarray, focus: np.ndarray, attention: float = 1, reduction: int = 1) -> None:
        super().__init__(pixels, reduction)
        self._focus, self.attention = focus, attention
        self._cells = np.divide(focus.shape[::-1], self.size)  # of the mask, to a pixel

    def reduced(self, factor: int) -> "FocusedScene":
        return FocusedScene(self._copy(factor), self._focus, self.attention, self.reduction * factor)

    def with_every_edge(self) -> None:
        return None

    @_stage
    def pieces(self) -> Pieces:
        _, order, starts = self.salient
        focused = Salient(*keep_runs(len(self.edges.table), order, starts, self._in_focus(self.edges.points[order])))
        return cut_pieces(self.channels, self.edges, focused)

    @_stage
    def borders(self) -> Curves:
        left, top, width, height = (cv2.boundingRect(self._focus.astype(np.uint8)) / np.tile(self._cells, 2)).astype(
            int
        )
        found = find_borders(np.ascontiguousarray(self.channels[:, top : top + height, left : left + width]))
        points = found.points + np.array([left, top])
        return Curves(points, found.starts, found.closed).without(~self._in_focus(points))

    def _in_focus(self, points: np.ndarray) -> np.ndarray:
        columns, rows = (points * self._cells).astype(int).T
        return self._focus[rows.clip(0, len(self._focus) - 1), columns.clip(0, self._focus.shape[1] - 1)]


class RidgeScene(TracedScene):
    """The same picture with each thin dark line as one edge along its middle. Its curves are those lines alone."""

    def __init__(self, scene: TracedScene) -> None:
        super().__init__(scene.pixels, scene.reduction)
        vars(self)["channels"], self._plain = scene.channels, scene
        self._ridges = find_ridges(scene.channels[0])
        self.ridge_count, self.attention = len(self._ridges.table), scene.attention

    def with_every_edge(self) -> None:
        return None

    @_stage
    def edges(self) -> Edges:
        return with_ridges(self._plain.edges, self._ridges.table)

    @_stage
    def salient(self) -> Salient:
        return salient_ridges(self._ridges, self.edges, self.megapixels)
