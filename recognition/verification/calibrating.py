"""Fit the score to generated scenes: `python -m recognition.verification.calibrating` rewrites score.json.

The search runs with the truth in place of the score, so the fit does not depend on the weights that it replaces.
"""

import json
from dataclasses import asdict

import numpy as np
from scipy.spatial import KDTree
from sklearn.neural_network import MLPClassifier

from recognition.index import Index
from recognition.searching import run_proposers
from recognition.synthetic.assortment import assorted_trials
from recognition.synthetic.scenes import Scene
from recognition.tracing.resampling import polyline_length, resample
from recognition.tracing.scenes import TracedScene
from recognition.verification.explanation import explain_scene
from recognition.verification.matches import Examiner, Match
from recognition.verification.scoring import WEIGHTS_FILE, Network
from recognition.verification.verifier import Verifier

SEED, CATALOGUES, SCENES_EACH = 1, 100, 24
NETWORKS, HIDDEN_UNITS = 4, 16  # their mean log odds is steadier than any one of them
# A match is right if it lies this close to an object, as shares of its diameter: on average if it is that very part,
# and else everywhere but on a small share of the outline.
MEAN_DISTANCE, LOCAL_DISTANCE, DIFFERING_SHARE = 0.006, 0.012, 0.04
_DOUBTFUL = 0.1  # the score given to wrong matches, which keeps them in play to the end


class Truth:
    """Judges matches by where the objects really lie, and keeps each as an example."""

    def __init__(self, index: Index, scene: Scene) -> None:
        self.examples: list[np.ndarray] = []
        self._catalogue, self._objects = index.catalogue, []
        for placement in (*scene.placements, *scene.strangers):
            rings = [np.ascontiguousarray(ring, float) for ring in placement.outline.rings]
            points = np.concatenate([resample(ring, True, int(polyline_length(ring, True)) + 1) for ring in rings])
            self._objects.append((placement.part, placement.diameter, points, KDTree(points)))

    def __call__(self, match: Match) -> float:
        right = any(self._is_right(match, *each) for each in self._objects)
        self.examples.append(np.append(match.features, right))
        return 1.0 if right else _DOUBTFUL

    def _is_right(self, match: Match, part: str, diameter: float, points: np.ndarray, tree: KDTree) -> bool:
        own = match.pairs[:, :2]
        if not np.abs(own.mean(0) - points.mean(0)).max() < 0.1 * diameter:
            return False
        distances = np.maximum(np.concatenate([tree.query(own)[0], KDTree(own).query(points[::2])[0]]) - 0.5, 0)
        if part == self._catalogue.name_of(match.view) and distances.mean() < MEAN_DISTANCE * diameter:
            return True
        return bool(np.mean(distances > LOCAL_DISTANCE * diameter) < DIFFERING_SHARE / 2)


def gather_examples(seed: int, catalogues: int) -> np.ndarray:
    """Rows of features, each followed by whether the match was right."""
    examples = []
    for parts, scenes in assorted_trials(np.random.default_rng(seed), catalogues, SCENES_EACH):
        index = Index.train(parts)
        for scene in scenes:
            truth = Truth(index, scene)
            verifier = Verifier(Examiner(index.catalogue, TracedScene(scene.pixels), truth), None, False)
            run_proposers(verifier, index.proposers("auto"))
            explain_scene(verifier)
            examples += truth.examples
    return np.array(examples)


def fit_network(examples: np.ndarray) -> Network:
    features, right = examples[:, :-1], examples[:, -1]
    low, high = np.quantile(features, [0.0005, 0.9995], axis=0)
    mean, deviation = features.mean(0), features.std(0) + 1e-6
    standard = (features.clip(low, high) - mean) / deviation
    networks = [
        MLPClassifier((HIDDEN_UNITS,), alpha=0.01, batch_size=256, learning_rate_init=0.003, random_state=seed).fit(
            standard, right
        )
        for seed in range(NETWORKS)
    ]
    weights = np.hstack([network.coefs_[0] for network in networks]) / deviation[:, None]
    return Network(
        low=low,
        high=high,
        hidden_weights=weights,
        hidden_biases=np.concatenate([network.intercepts_[0] for network in networks]) - mean @ weights,
        output_weights=np.concatenate([network.coefs_[1][:, 0] for network in networks]) / NETWORKS,
        output_bias=np.mean([network.intercepts_[1][0] for network in networks]),
    )


def save_network(network: Network) -> None:
    rounded = {name: np.round(values, 5).tolist() for name, values in asdict(network).items()}
    WEIGHTS_FILE.write_text(json.dumps(rounded) + "\n")


if __name__ == "__main__":
    save_network(fit_network(gather_examples(SEED, CATALOGUES)))
