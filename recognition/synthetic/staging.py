"""Scenes of solid parts as people really photograph them. Each kind takes (parts, setting, rng).

The parts need real sizes, and the setting `px_per_mm` and `thickness_mm`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from recognition.geometry.outlines import Outline, Part
from recognition.geometry.transforms import project, similarity
from recognition.synthetic import finishes, goods
from recognition.synthetic.camera import Camera, expose
from recognition.synthetic.decoys import DECOYS
from recognition.synthetic.drafting import Rng, on_circle
from recognition.synthetic.grounds import colour
from recognition.synthetic.layout import Placement, drop_all, lay_out, place
from recognition.synthetic.packing import Joiner, abutted, pack, pushed
from recognition.synthetic.scenes import Scene, as_cut, compose, ground_of, standing_out
from recognition.synthetic.settings import Setting
from recognition.synthetic.solids import Light, Material, Solid, paint

Kind = Callable[[Sequence[Part], Setting, Rng], Scene]

# Decoys hold only these. Most of an intricate outline is never there by chance, but as a part that is partly hidden.
_PLAIN = (goods.strip, goods.nail, goods.tile, goods.polyomino, goods.coin, goods.washer, goods.nut, goods.circlip)
_STOCK_FINISHES = (finishes.plain, finishes.brushed, finishes.mottled)
_FINISHES = (
    *_STOCK_FINISHES * 3,
    finishes.plain,
    *finishes.FINISHES.values(),
    *(finishes.mirroring, finishes.patched) * 4,
)
_ROUND, _TALL = ("nail", "tool"), ("nut", "washer")  # by the names of their makers; a tall washer is a bushing


class _Stage:
    """A table under a camera and lamps, on which things are put one after another."""

    def __init__(self, setting: Setting, rng: Rng) -> None:
        self.setting, self.rng = setting, rng
        self.camera = Camera.draw(setting, rng)
        self.light = Light.draw(self.camera, rng)
        self.radiance = ground_of(setting, self.camera, rng)
        self.px_per_mm = setting.px_per_mm or 1
        self.thickness = setting.thickness_mm * self.px_per_mm
        self.heap: list[Placement] = []

    def material(self) -> Material:
        rng = self.rng
        rim = rng.uniform(0.8, 2.5) * max(1, self.setting.diameter[0] / 120) if rng.random() < 0.5 else 0
        return Material(
            tone=standing_out(self.radiance[::16, ::16], self.setting.contrast, rng),
            finish=_FINISHES[rng.integers(len(_FINISHES))],
            wall=rng.uniform(0.15, 0.7) if rng.random() < 0.75 else rng.uniform(0.8, 1.5),
            rim=rim,
            rim_gain=rng.choice([0.3, 0.6, 1, 1.4, 2]),
            gloss=rng.choice([0, rng.uniform(0.1, 1)]),
        )

    def stock(self) -> Material:
        """Sheet metal or plywood."""
        return replace(self.material(), finish=_STOCK_FINISHES[self.rng.integers(len(_STOCK_FINISHES))])

    def paint(self, solid: Solid) -> None:
        paint(self.radiance, solid, self.light, self.camera, self.rng)

    def put(self, placement: Placement, material: Material, gap: tuple[float, float, float] = (0, 0, 0)) -> None:
        top = as_cut(placement, self.setting, self.rng).polygon.buffer(0)
        width = 2 * top.area / top.length
        thickness, maker = min(self.thickness, 1.5 * width), placement.part.split("-")[0]
        if maker in _ROUND and self.rng.random() < 0.8:  # its outline is its equator
            material, thickness, gap = replace(material, domed=True, rim=0, wall=0.3), width / 6, (0, 0, width / 3)
        elif maker == "nut" or (maker in _TALL and self.rng.random() < 0.2):
            thickness = placement.diameter * self.rng.uniform(0.15, 0.45)
        tone = material.tone * self.rng.uniform(0.94, 1.06)
        self.paint(Solid(top, thickness, replace(material, tone=tone, rim=min(material.rim, width / 4)), gap))
        self.heap.append(placement)

    def put_all(self, heap: Sequence[Placement], alike: bool) -> None:
        common = self.material()
        for placement in heap:
            self.put(placement, common if alike else self.material())

    def put_sheet_of_paper(self) -> None:
        sheet = Part("", (Outline.from_polygon(shapely.box(0, 0, 1.414, 1)),))
        pose = similarity(
            self.rng.uniform(0.6, 1) * self.camera.size[1], self.rng.normal(0, 15), tuple(self.rng.normal(0, 50, 2))
        )
        placement = place(sheet, self.camera.scene_from_table() @ pose)
        self.paint(Solid(placement.outline.polygon, 1, Material(self.rng.uniform(185, 235) + self.rng.normal(0, 4, 3))))
        self.heap.append(placement)

    def put_decoys(self, parts: Sequence[Part], count: int) -> None:
        rng, names = self.rng, tuple(maker.__name__ for maker in _PLAIN)
        plain = [part.views[0] for part in parts if part.name.startswith(names)]
        for _ in range(count):
            shape = plain[rng.integers(len(plain))] if plain else _PLAIN[rng.integers(len(_PLAIN))](rng)
            decoy = DECOYS[rng.integers(len(DECOYS))](shape.polygon, rng)
            setting = replace(self.setting, diameter=(130, 0.6 * self.camera.size[0]), cut_by_frame=True, min_visible=0)
            body = replace(
                Outline.from_polygon(decoy.body), mm_per_unit=shape.mm_per_unit if rng.random() < 0.5 else None
            )
            for each in drop_all([Part("", (body,))], setting, self.camera, rng):
                marks = tuple((_in_scene(mark, each), colour(rng)) for mark in decoy.marks)
                thickness = each.diameter * rng.uniform(*decoy.heights)
                material = replace(self.material(), domed=decoy.domed)
                self.paint(Solid(each.outline.polygon.buffer(0), thickness, material, marks=marks))
                self.heap.append(each)

    def some_of(self, parts: Sequence[Part], count: int, kinds: int) -> list[Part]:
        """With a stranger among them at times."""
        few = [parts[number] for number in self.rng.choice(len(parts), kinds)]
        stranger = self.setting.stranger_makers[self.rng.integers(len(self.setting.stranger_makers))](self.rng)
        if self.rng.random() < 0.4:
            few.append(Part("", (replace(stranger, mm_per_unit=stranger.mm_per_unit or few[0].views[0].mm_per_unit),)))
        return [few[number] for number in self.rng.choice(len(few), count)]

    def photographed(self) -> Scene:
        return Scene.of(expose(self.radiance, self.setting, self.rng), self.heap)


def loose(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """Parts strewn on a table or on a sheet of paper, at times among other things."""
    stage = _Stage(setting, rng)
    if rng.random() < 0.2:
        stage.put_sheet_of_paper()
    stage.put_decoys(parts, rng.choice([0, 0, 1, 3, 5]))
    stage.put_all(lay_out(parts, setting, stage.camera, rng), alike=rng.random() < 0.4)
    return stage.photographed()


def foreign(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """None of the parts, but decoys and strangers."""
    stage = _Stage(setting, rng)
    if rng.random() < 0.3:
        stage.put_sheet_of_paper()
    stage.put_decoys(parts, int(rng.integers(2, 7)))
    stage.put_all(lay_out(parts, replace(setting, count=(0, 0), strangers=(0, 4)), stage.camera, rng), alike=False)
    return stage.photographed()


def elsewhere(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """A real photograph of something else."""
    return _Stage(replace(setting, grounds=("photograph",), blur=(0, 0)), rng).photographed()


def backlit(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    return compose(parts, replace(setting, grounds=(), thickness_mm=min(setting.thickness_mm, 1), min_visible=1), rng)


def pile(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """Parts of one stock that lean on each other, so that only walls and shadows divide them."""
    stage = _Stage(replace(setting, count=(4, 9), heaped=0.95, min_visible=rng.uniform(0.45, 0.65)), rng)
    stock = stage.stock()
    for placement in lay_out(parts, stage.setting, stage.camera, rng):
        if not any(placement.outline.polygon.intersects(each.outline.polygon) for each in stage.heap):
            stage.put(placement, stock)
            continue
        slope = min(rng.uniform(0.3, 3) * stage.thickness / placement.diameter, 0.3)
        uphill, middle = on_circle(np.array(rng.uniform(0, 7)), 1), placement.outline.rings[0].mean(0)
        leaning = np.eye(3)
        leaning[:2] -= (1 - np.cos(slope)) * np.outer(uphill, [*uphill, -uphill @ middle])
        pose = leaning @ placement.scene_from_model
        placement = replace(placement, scene_from_model=pose, outline=placement.model.transformed(pose))
        lift = slope * (placement.diameter / 3 - uphill @ middle)
        stage.put(placement, replace(stock, tone=stock.tone * rng.uniform(0.93, 1.07)), (*(slope * uphill), lift))
    return stage.photographed()


def nest(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """A cut sheet. Some parts are still in it, with only the kerf round them; the openings of the rest are no parts."""
    on_the_bed = rng.random() < 0.6
    stage = _Stage(replace(setting, grounds=("slats",)) if on_the_bed else setting, rng)
    kerf, emptied = rng.uniform(0.7, 2.5), rng.choice([0.15, 0.3, 0.3, 0.5, 0.5, 1])
    cut = pack(stage.some_of(parts, int(rng.integers(6, 14)), 8), pushed, (8, 30), stage.px_per_mm, stage.camera, rng)
    stage.heap = [each for each in cut if rng.random() >= emptied]
    openings = shapely.union_all([shapely.Polygon(each.outline.rings[0]).buffer(kerf, quad_segs=3) for each in cut])
    whole = shapely.box(-50, -50, *np.add(setting.size, 50))
    sheet = whole if rng.random() < 0.6 else openings.buffer(rng.uniform(10, 60), quad_segs=1).oriented_envelope
    top = shapely.union_all([sheet - openings, *(each.outline.polygon.buffer(0) for each in stage.heap)])
    stock = replace(stage.stock(), wall=rng.uniform(0.1, 0.5), rim=0)
    if on_the_bed:
        stock = replace(stock, tone=colour(rng, 70, 200))
    stage.paint(Solid(top, min(stage.thickness, 12), stock))
    return stage.photographed()


def packed(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """Many of a few parts, pushed together until they are 0 to 3 px apart."""
    return _clustered(parts, pushed, (0, 3), int(rng.integers(1, 4)), _Stage(setting, rng))


def tiled(parts: Sequence[Part], setting: Setting, rng: Rng) -> Scene:
    """Tiles edge to edge, with a hairline or a little more between them."""
    return _clustered(parts, abutted, (0.5, rng.choice([1, 3, 7])), 7, _Stage(setting, rng))


def _clustered(parts: Sequence[Part], join: Joiner, gap: tuple[float, float], kinds: int, stage: _Stage) -> Scene:
    rng = stage.rng
    stage.put_decoys(parts, rng.choice([0, 1, 3]))
    heap = pack(stage.some_of(parts, int(rng.integers(4, 14)), kinds), join, gap, stage.px_per_mm, stage.camera, rng)
    # What is nearer to the spot under the camera hides the walls of what is farther.
    table, below = stage.camera.scene_from_table(), stage.camera.scene_from_table(1)
    heap.sort(
        key=lambda each: -np.hypot(*(project(below @ np.linalg.inv(table), at := each.outline.rings[0].mean(0)) - at))
    )
    stage.put_all(heap, alike=rng.random() < 0.55)
    return stage.photographed()


def _in_scene(shape: shapely.Geometry, placement: Placement) -> shapely.Geometry:
    return shapely.transform(shape, lambda points: project(placement.scene_from_model, points))
