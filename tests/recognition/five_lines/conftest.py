import numpy as np
import pytest

from recognition.geometry.outlines import Outline, Part


def part(name, corners):
    return Part(name, (Outline((np.array(corners, float),)),))


@pytest.fixture
def flag():
    """Nine sides in general position."""
    return part("flag", [(0, 0), (45, 12), (85, -6), (104, 30), (72, 44), (92, 78), (48, 90), (34, 58), (-8, 50)])


@pytest.fixture
def channel():
    """Every one of its groups has three parallel lines, and two sides lie on one line."""
    return part("channel", [(0, 0), (100, 0), (100, 60), (75, 60), (75, 25), (20, 25), (20, 60), (0, 60)])


@pytest.fixture
def slant():
    return np.array([[2.4, 0.7, 160], [-0.5, 1.9, 190], [0.0012, -0.0008, 1]])
