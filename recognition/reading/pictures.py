"""The parts in a silhouette or a photo."""

from dataclasses import replace

from recognition.reading.contents import Contents, Shape
from recognition.reading.images import Picture
from recognition.reading.options import ImportOptions
from recognition.tracing.silhouettes import trace_silhouette


def find_objects(picture: Picture, options: ImportOptions) -> Contents:
    height, width = picture.pixels.shape[:2]
    outline = trace_silhouette(picture.pixels if picture.opacity is None else picture.opacity)
    shape = Shape("object-1", outline if options.holes else replace(outline, rings=outline.rings[:1]))
    return Contents("image", (-0.5, -0.5, width - 0.5, height - 0.5), (shape,))
