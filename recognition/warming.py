"""Compile the kernels, or load them from disk, before anyone is waiting."""

import cv2
import numpy as np

from recognition.index import Index
from recognition.outlines import Outline, Part
from recognition.searching import recognize
from recognition.tracing.silhouettes import trace_silhouette


def warm_up(method: str = "auto") -> None:
    """Recognise two lookalikes in a tiny scene, which takes every path that a real job takes."""
    corners = np.array([[20, 20], [130, 20], [130, 50], [90, 50], [90, 75], [60, 60], [50, 100], [20, 100]])
    picture = cv2.GaussianBlur(cv2.fillPoly(np.full((120, 150), 230, np.uint8), [corners], 20), (0, 0), 1)
    outline = trace_silhouette(picture)
    drilled = Outline((*outline.rings, np.array([[30.0, 30], [40, 30], [40, 40], [30, 40]])))
    index = Index.train([Part("plain", (outline,)), Part("twin", (outline,)), Part("drilled", (drilled,))], method)
    recognize(index, picture, method)
