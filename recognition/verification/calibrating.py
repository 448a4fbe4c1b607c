"""Fit the score to generated scenes: `python -m recognition.verification.calibrating` rewrites score.json.

The search runs with the truth in place of the score, so the fit does not depend on the weights that it replaces.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from recognition.index import Index
from recognition.synthetic.assortment import CATALOGUES, SEED, assorted_trial
from recognition.synthetic.scenes import Scene
from recognition.tracing.scenes import TracedScene
from recognition.verification.evidence import FEATURES
from recognition.verification.examining import Examiner
from recognition.verification.explanation import MOST_SHARED, explain_scene
from recognition.verification.matches import Match
from recognition.verification.scoring import WEIGHTS_FILE, Network, inputs_of
from recognition.verification.truths import Truth
from recognition.verification.verifier import Verifier

NETWORKS, HIDDEN_UNITS, DECAY = 4, 12, 1.0  # the mean of several is steadier than any one
SMALLEST_DOUBLE = 70  # pixels of radius. Smaller ones are holes and specks, so common that the doubt is due
WHOLE, MOST_WHOLE = 0.9, 10  # a scene gives so many wrong matches with this share on edges; tiles would give hundreds
PLAINLY_WRONG = -8  # log odds
_DOUBTFUL = 0.1  # the score given to wrong matches, which keeps them in play to the end


class _Judge:
    """Judges matches by where the objects really lie, and keeps each as an example."""

    def __init__(self, index: Index, scene: Scene) -> None:
        self.examples: list[tuple[Match, bool]] = []
        self._truth = Truth(index.catalogue, (*scene.placements, *scene.strangers))

    def __call__(self, match: Match) -> float:
        right = self._truth.shown_by(match) is not None
        self.examples.append((match, right))
        return 1.0 if right else _DOUBTFUL


def gather_examples(number: int, seed: int = SEED) -> np.ndarray:
    """Rows of features from one catalogue's scenes, each followed by whether the match was right."""
    parts, scenes = assorted_trial(seed, number)
    index, examples = Index.train(parts), []
    for scene in scenes:
        judge = _Judge(index, scene)
        verifier = Verifier(Examiner(index.catalogue, TracedScene(scene.pixels), judge), None, False)
        verifier.run(index.proposers("auto"))
        fates = explain_scene(verifier)
        examples += _deciding(judge.examples, [fate.match for fate in fates if fate.accepted])
    return np.array(examples)


def _deciding(examples: list[tuple[Match, bool]], found: list[Match]) -> list[np.ndarray]:
    """The examples that the score has to decide. Another reading of a found part loses to it whatever its score."""
    owned = np.concatenate([np.zeros(0, np.int64), *(match.edges for match in found)])
    wrong = [
        match
        for match, right in examples
        if not right
        and (not any(match.overlaps(other) for other in found) or np.isin(match.edges, owned).mean() < MOST_SHARED)
    ]
    whole = [match for match in wrong if match.visible > WHOLE]
    kept = [*(match for match in wrong if match.visible <= WHOLE), *whole[:: 1 + len(whole) // MOST_WHOLE]]
    return [np.append(match.features, True) for match, right in examples if right] + [
        np.append(match.features, False) for match in kept
    ]


def fit_network(examples: np.ndarray) -> Network:
    """Maximum likelihood with bounded signs, so that on real photos no evidence can count the wrong way."""
    examples = examples[~_are_doubles(examples)]
    inputs, right = np.array([inputs_of(row[:-1]) for row in examples]), examples[:, -1]
    low, high = np.quantile(inputs, [0.0002, 0.9998], axis=0)
    mean, deviation = inputs.mean(0), inputs.std(0) + 1e-6
    standard = np.column_stack([(inputs.clip(low, high) - mean) / deviation, np.ones(len(inputs))])
    # Most wrong matches are so plainly wrong that a linear fit can set them aside.
    weights, _ = _fit(standard, right, hidden_units=0)
    close = (standard @ weights[:, 0] > PLAINLY_WRONG) | (right > 0) | (np.arange(len(right)) % 10 == 0)
    fits = [_fit(standard[close], right[close], HIDDEN_UNITS, seed) for seed in range(NETWORKS)]
    weights = np.hstack([np.mean([each[:, :1] for each, _ in fits], axis=0), *(each[:, 1:] for each, _ in fits)])
    gains = np.concatenate([each for _, each in fits]) / NETWORKS
    scaled = weights[:-1] / deviation[:, None]
    return Network(low, high, scaled, weights[-1] - mean @ scaled, gains)


def _are_doubles(examples: np.ndarray) -> np.ndarray:
    """Wrong matches to a bubble, tile or hole that has the part's very outline. They would teach doubt of all."""
    of = dict(zip((*FEATURES, "right"), examples.T, strict=True))
    return (of["right"] == 0) & (of["supported"] + of["corner"] ** 2 > 0.96) & (of["radius"] > np.log(SMALLEST_DOUBLE))


def _fit(inputs: np.ndarray, right: np.ndarray, hidden_units: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Weights, with the biases as their last row, and gains. None but the biases may be negative."""
    shape = inputs.shape[1], 1 + hidden_units
    split = shape[0] * shape[1]
    is_bias = np.arange(split + hidden_units) // shape[1] == shape[0] - 1

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        sums, gains, decayed = inputs @ parameters[:split].reshape(shape), parameters[split:], parameters * ~is_bias
        hidden = np.tanh(sums[:, 1:])
        log_odds = sums[:, 0] + hidden @ gains
        errors = expit(log_odds) - right
        slopes = np.column_stack([errors, errors[:, None] * gains * (1 - hidden**2)])
        gradient = np.concatenate([(inputs.T @ slopes).ravel(), errors @ hidden]) + 2 * DECAY * decayed
        return np.logaddexp(0, log_odds).sum() - log_odds @ right + DECAY * decayed @ decayed, gradient

    rng = np.random.default_rng(seed)
    start = np.where(is_bias, rng.normal(-1, 1, len(is_bias)), rng.exponential(0.05, len(is_bias)))
    bounds = Bounds(np.where(is_bias, -np.inf, 0), np.inf)
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 500}).x
    return fitted[:split].reshape(shape), fitted[split:]


def save_network(network: Network) -> None:
    rounded = {name: np.round(values, 5).tolist() for name, values in network._asdict().items()}
    WEIGHTS_FILE.write_text(json.dumps(rounded) + "\n")


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        save_network(fit_network(np.concatenate(list(pool.map(gather_examples, range(CATALOGUES))))))
