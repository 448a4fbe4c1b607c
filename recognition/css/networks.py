"""Section 5.1: multilayer networks with a sigmoid at each output. scikit-learn trains them; numpy runs them."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.css.settings import Learning

ROUNDS = 5  # training pauses at least this often, to report progress and to lower Adam's rate
LONGEST_ROUND = 500  # epochs
LOSSES_KEPT = 100


@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[np.ndarray, ...]  # each (inputs + 1, outputs): the weights, then a row of biases
    activation: str

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs from 0 to 1, each independent of the others."""
        values = inputs.astype(np.float32)
        for layer in self.layers:
            values = values @ layer[:-1]
            values += layer[-1]
            if self.activation == "relu" and layer is not self.layers[-1]:
                np.maximum(values, 0, out=values)
            else:
                values = 0.5 + 0.5 * np.tanh(0.5 * values)  # the logistic function, in a form that cannot overflow
        return values

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}/layer{number}": layer for number, layer in enumerate(self.layers)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str, facts: dict) -> "Network":
        return cls(tuple(arrays[f"{name}/layer{n}"] for n in range(len(facts["hidden"]) + 1)), facts["activation"])


def train_network(
    inputs: np.ndarray, targets: np.ndarray, learning: Learning, rng: np.random.Generator, tick: Callable[[float], None]
) -> tuple[Network, dict]:
    """Fit boolean targets (n, outputs). Returns the network and JSON facts about it; `tick` gets the share done."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    inputs, outputs = inputs.astype(np.float32), targets.shape[1]
    # Given one column, scikit-learn would take it for a list of classes.
    labels = np.pad(targets, ((0, 0), (0, max(2 - outputs, 0))))
    rounds = max(ROUNDS, learning.epochs // LONGEST_ROUND)
    model = MLPClassifier(
        learning.hidden,
        learning.activation,
        solver=learning.solver,
        alpha=0,
        batch_size=min(learning.batch, len(inputs)),
        momentum=learning.momentum,
        nesterovs_momentum=False,
        max_iter=max(learning.epochs // rounds, 1),
        n_iter_no_change=learning.epochs,
        warm_start=True,
        random_state=np.random.RandomState(rng.integers(2**32)),
    )
    for done in range(rounds):
        tick(done / rounds)
        slowing = 1 - done / rounds if learning.solver == "adam" else 1
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("error", "Training interrupted")  # scikit-learn would swallow Ctrl-C
            try:
                model.set_params(learning_rate_init=learning.rate * slowing).fit(inputs, labels)
            except UserWarning as interruption:
                raise KeyboardInterrupt from interruption
        layers = [np.vstack(layer) for layer in zip(model.coefs_, model.intercepts_, strict=True)]
        network = Network((*layers[:-1], layers[-1][:, :outputs].copy()), learning.activation)
        answers = network(inputs)
        if np.mean((answers - targets) ** 2) < learning.enough:
            break
    epochs = len(model.loss_curve_)
    kept = np.unique(np.linspace(1, epochs, LOSSES_KEPT).astype(int)).tolist()
    return network, {
        "inputs": inputs.shape[1],
        "hidden": list(learning.hidden),
        "outputs": outputs,
        "activation": learning.activation,
        "epochs": epochs,
        "learnt": float(((answers >= 0.5) == targets).all(1).mean()),
        "losses": [[epoch, round(float(model.loss_curve_[epoch - 1]), 5)] for epoch in kept],
    }
