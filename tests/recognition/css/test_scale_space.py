"""Section 4, on curves whose answer is known."""

import numpy as np
import pytest

from recognition.css.hierarchy import apex_points, levels_at_apexes, levels_at_stages
from recognition.css.perturbing import noisy
from recognition.css.scale_space import Contour, curvature, scale_space
from recognition.css.segments import centroidal_profiles, centroids, encode, moments
from recognition.geometry.transforms import project, similarity

TURNS = np.linspace(0, 2 * np.pi, 2000, endpoint=False)


def polar(radii):
    return Contour(np.column_stack([radii * np.cos(TURNS), radii * np.sin(TURNS)]))


def space_of(contour, **options):
    return scale_space(contour, contour.length / 256, **options)


def dented(*depths):
    """A circle of radius 100 with evenly spread dents, the first at 1 radian."""
    middles = 1 + 2 * np.pi * np.arange(len(depths)) / len(depths)
    return polar(100 - sum(d * np.exp(40 * (np.cos(TURNS - at) - 1)) for d, at in zip(depths, middles, strict=True)))


def angle_at(contour, places):
    return np.angle(contour.at(np.asarray(places)) @ [1, 1j]) % (2 * np.pi)


def test_a_circle_has_the_curvature_of_its_radius_and_no_zero_crossings():
    circle = polar(50)
    assert curvature(circle.path, True) == pytest.approx(1 / 50, rel=1e-4)
    assert not any(len(stage.crossings) for stage in space_of(circle).stages)


@pytest.mark.parametrize(
    ("resampled", "radius"),
    [(False, lambda s: 50 * np.exp(-((s / 50) ** 2) / 2)), (True, lambda s: np.sqrt(50**2 - s**2))],
    ids=["css is one convolution", "rcss is curve shortening"],
)
def test_a_circle_shrinks_as_theory_says(resampled, radius):
    stages = space_of(polar(50), resampled=resampled).stages
    assert stages[-1].sigma > 22
    for stage in stages:
        assert np.hypot(*stage.path.T) == pytest.approx(radius(stage.sigma), rel=5e-3)


def test_a_flower_has_its_zero_crossings_where_its_formula_does():
    r, dr, ddr = 100 + 20 * np.cos(5 * TURNS), -100 * np.sin(5 * TURNS), -500 * np.cos(5 * TURNS)
    bend = r**2 + 2 * dr**2 - r * ddr
    flower = polar(r)
    space = scale_space(flower, flower.length / 1024)
    assert angle_at(flower, space.stages[0].crossings) == pytest.approx(TURNS[bend * np.roll(bend, -1) < 0], abs=0.005)
    counts = [len(stage.crossings) for stage in space.stages]
    assert counts == sorted(counts, reverse=True) and set(counts) == {10, 0}


def test_an_open_wave_is_cut_at_its_nodes_and_keeps_its_ends():
    x = np.linspace(0, 400, 801)
    wave = Contour(np.column_stack([x, 15 * np.sin(x * np.pi / 100)]), closed=False)
    space = scale_space(wave, 2)
    assert wave.at(space.stages[20].crossings)[:, 0] == pytest.approx([100, 200, 300], abs=0.3)
    assert space.stages[-1].path[[0, -1]] == pytest.approx(wave.points[[0, -1]], abs=1e-6)
    assert encode(levels_at_stages(space, 2, 9, 1, 0.4)[:1], closed=False).steps.tolist() == [1, 0]


def test_a_straight_side_has_one_zero_crossing_in_its_middle_or_none():
    bracket = Contour(np.array([[0, 0], [200, 0], [200, 80], [80, 80], [80, 200], [0, 200]]))
    rough = Contour(bracket.evenly(800) + np.random.default_rng(0).normal(0, 0.05, (800, 2)))
    plain, banded = (scale_space(rough, 3, flatness=flatness).stages[3] for flatness in (0, 0.02))
    assert len(plain.crossings) > 10
    assert rough.at(banded.crossings) == pytest.approx(np.array([[140, 80], [80, 140]]), abs=1.5)


def test_deeper_dents_have_higher_apexes_and_are_cut_first():
    contour = dented(20, 45, 10, 30)
    space = space_of(contour)
    apexes = apex_points(space)
    assert angle_at(contour, [a.place for a in apexes]) == pytest.approx(
        1 + np.pi / 2 * np.array([1, 3, 0, 2]), abs=0.03
    )
    levels = levels_at_apexes(space, 4, 6)
    assert [len(level.cuts) for level in levels] == [4, 6]
    assert set(levels[0].cuts) < set(levels[1].cuts) < set(space.stages[0].crossings)


def test_an_arch_across_the_start_of_the_contour_is_still_one_arch():
    contour = dented(40)
    rolled = Contour(np.roll(contour.points, -round(len(TURNS) / (2 * np.pi)), axis=0))
    (plain,), (across,) = apex_points(space_of(contour)), apex_points(space_of(rolled))
    assert across.sigma == pytest.approx(plain.sigma, rel=0.03)
    assert angle_at(rolled, across.feet) == pytest.approx(angle_at(contour, plain.feet), abs=0.02)


def test_noise_leaves_lower_arches_in_the_resampled_scale_space():
    noisy_circles = [noisy(polar(100), 0.5, np.random.default_rng(seed)) for seed in range(10)]
    css, rcss = (
        sum(apex.sigma for circle in noisy_circles for apex in apex_points(space_of(circle, resampled=resampled)))
        for resampled in (False, True)
    )
    assert rcss < css


def test_a_half_disc_has_its_known_centroid_and_profile():
    turns = np.linspace(0, np.pi, 500)
    arc = 10 * np.column_stack([np.cos(turns), np.sin(turns)])[None]
    height = 40 / (3 * np.pi)
    assert centroids(arc)[0] == pytest.approx([0, height], abs=1e-3)
    assert centroidal_profiles(arc)[0] == pytest.approx(
        np.sqrt(100 + height**2 - 20 * height * np.sin(turns)), abs=1e-3
    )


@pytest.mark.parametrize("count", [301, 3001])
def test_a_straight_segment_has_the_moments_of_a_uniform_distribution_however_it_is_sampled(count):
    line = np.linspace([3, 4], [30, 40], count)[None]
    assert moments(centroidal_profiles(line))[0] == pytest.approx([1 / np.sqrt(3), 0, 1.8, 0], abs=0.01)


def test_moments_survive_turning_scaling_and_a_new_start():
    contour = dented(20, 45, 30)
    moved = Contour(np.roll(project(similarity(3.7, 111, (50, -20)), contour.points), 777, axis=0))
    one, other = (encode(levels_at_apexes(space_of(each), 6, 6)).moments for each in (contour, moved))
    assert np.sort(other, axis=0) == pytest.approx(np.sort(one, axis=0), rel=0.05, abs=0.15)
