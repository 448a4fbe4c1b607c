"""Compile the kernels, or load them from disk, before anyone is waiting."""

import cv2
import numpy as np

from recognition.index import Index
from recognition.outlines import Outline, Part
from recognition.searching import recognize
from recognition.tracing.silhouettes import trace_silhouette


def warm_up(method: str = "auto") -> None:
    """Recognise lookalikes beside a stranger, on plain and on busy ground, which takes every path of a real job."""
    corners = np.array([[20, 20], [130, 20], [130, 50], [90, 50], [90, 75], [60, 60], [50, 100], [20, 100]])
    plain = cv2.fillPoly(np.full((360, 360), 230, np.uint8), [corners], 20)
    outline = trace_silhouette(cv2.GaussianBlur(plain, (0, 0), 1))
    drilled = Outline((*outline.rings, np.array([[30.0, 30], [40, 30], [40, 40], [30, 40]])))
    index = Index.train([Part("plain", (outline,)), Part("twin", (outline,)), Part("drilled", (drilled,))], method)
    cv2.fillPoly(plain, [np.array([[200, 30], [320, 50], [300, 130], [250, 90], [210, 120]])], 20)
    cv2.circle(plain, (75, 35), 7, 230, -1)
    busy = plain.copy()
    busy[150:] = np.random.default_rng(0).integers(0, 256, (21, 36)).repeat(10, 0).repeat(10, 1)
    for picture in (plain, busy):
        recognize(index, cv2.GaussianBlur(picture, (0, 0), 1), method)
