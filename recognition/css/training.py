"""Section 5: the training phase, in four stages: preprocess, cluster, classifier, recognizers."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from recognition.css.classifier import SegmentClassifier, segment_classes, train_classifier
from recognition.css.database import Database
from recognition.css.perturbing import perturbed
from recognition.css.recognizers import SIZES, Bank, Classified, adjacent_groups, train_bank, verdicts
from recognition.css.scale_space import Contour
from recognition.css.segments import encode, model_contour, model_levels
from recognition.css.settings import DEFAULT, Settings
from recognition.css.table import GroupTable
from recognition.geometry.outlines import Outline, Part, numbered_views
from recognition.indexing.artefacts import Artefact, Training
from recognition.progress import Progress

CLASSIFIER_EXAMPLES = 16_000  # the classes cover four dimensions, however large the catalogue
ENOUGH_MODELS = 20  # a classifier that has seen this many serves any catalogue
STRANGER_MODELS = 60  # how many of the other banks' models supply negative examples

TOO_FEW_INFLECTIONS = "The css method cannot find an outline with too few inflections; use auto."
NOTHING_IMPORTANT = "No group of segments sets this outline apart from the others, so the css method may miss it."


@dataclass(frozen=True, eq=False)
class _Encoded:
    """What training keeps of a model's segments."""

    moments: np.ndarray
    steps: np.ndarray


def train(parts: Sequence[Part], training: Training, settings: Settings = DEFAULT) -> Artefact:
    """Banks of `training.previous` are kept as they are, and only new outlines are learnt."""
    rng, views = np.random.default_rng(training.seed), numbered_views(parts)
    view_models = [fingerprint(outline) for _, outline in views]
    contours = {model: model_contour(outline) for model, (_, outline) in zip(view_models, views, strict=True)}
    clean, landmarks = {}, {}
    for done, (model, contour) in enumerate(contours.items()):
        training.progress("preprocess", 0.02 * done / len(contours))
        segments = encode(model_levels(contour, settings))
        clean[model] = _Encoded(segments.moments, segments.steps)
        landmarks[model] = segments.landmarks(settings.landmarks).astype(np.float32)
    usable = [model for model in contours if len(clean[model].steps)]
    warnings = _warnings(views, view_models, set(contours) - set(usable), TOO_FEW_INFLECTIONS)
    if not usable:
        return Artefact({}, {"warnings": warnings})

    classifier, banks = _reusable(training, settings, usable)
    learnt = {model for bank in banks for model in bank.models}
    new = [model for model in usable if model not in learnt]
    examples = {}
    for done, model in enumerate(new):
        training.progress("preprocess", 0.02 + 0.08 * done / len(new))
        examples[model] = _with_copies(contours[model], clean[model], settings, rng)

    # The classifier costs about as much as the recognizers of five models.
    recognizers_from = 0.1 if classifier else 0.1 + 0.9 * 5 / (5 + len(new))
    classifier = classifier or _new_classifier(examples, settings, rng, training.progress, recognizers_from)
    batches = np.array_split(np.array(new), math.ceil(len(new) / settings.bank)) if new else []
    bounds = np.linspace(recognizers_from, 1, len(batches) + 1)
    for number, models in enumerate(batch.tolist() for batch in batches):
        others = rng.permutation([model for model in usable if model not in models])[:STRANGER_MODELS]
        own = _classified([examples.pop(model) for model in models], classifier, settings)
        strangers = _classified([clean[model] for model in others], classifier, settings)
        tick = _stage(training.progress, "recognizers", *bounds[number : number + 2])
        banks.append(train_bank(models, own, strangers, settings, rng, tick))

    known = _classified([clean[model] for model in view_models], classifier, settings)
    table = GroupTable(
        np.searchsorted(known.models, np.arange(len(views) + 1)),
        np.concatenate([landmarks[model] for model in view_models]),
        known.codes,
        known.steps,
        np.array([contours[model].evenly(settings.model_samples) for model in view_models], np.float32),
        np.array([_chiralities(part, outline, settings) for part, outline in views]),
    )
    unnamed = {model for bank in banks for model in _never_named(bank, clean, classifier, settings)}
    warnings += _warnings(views, view_models, unnamed, NOTHING_IMPORTANT)
    names = [part.name for part, _ in views]
    return Database(settings, training.seed, classifier, banks, table, view_models, names).to_artefact(warnings)


def fingerprint(outline: Outline) -> str:
    """Names a model by its outer contour, so that a part can be renamed, moved or drilled without retraining."""
    return hashlib.sha256(model_contour(outline).points.astype("<f8").tobytes()).hexdigest()[:20]


def _reusable(training: Training, settings: Settings, models: list[str]) -> tuple[SegmentClassifier | None, list[Bank]]:
    """The previous classifier and banks, as far as they still serve these models."""
    previous = training.previous and Database.from_artefact(training.previous)
    if not previous or previous.settings != settings or previous.seed != training.seed:
        return None, []
    if previous.classifier.facts["models"] < min(ENOUGH_MODELS, len(models) / 2):
        return None, []
    # A bank that has lost half of its models is dissolved; so is a small one if it can share the newcomers' bank.
    present = set(models)
    banks = [bank for bank in previous.banks if 2 * len(present.intersection(bank.models)) > len(bank.models)]
    newcomers = len(present.difference(*(bank.models for bank in banks)))
    if banks and 0 < newcomers <= settings.bank // 2 - len(banks[-1].models):
        banks.pop()
    return previous.classifier if banks else None, banks


def _with_copies(contour: Contour, clean: _Encoded, settings: Settings, rng: np.random.Generator) -> _Encoded:
    """The segments of a model and of its perturbed copies, whose levels fall at scales in between."""
    copies = [
        encode(model_levels(perturbed(contour, rng), settings, coarser=rng.uniform(1, 1.4)))
        for _ in range(settings.copies)
    ]
    return _Encoded(
        np.concatenate([clean.moments, *(copy.moments for copy in copies)], dtype=np.float32),
        np.concatenate([clean.steps, *(copy.steps for copy in copies)]),
    )


def _new_classifier(
    examples: dict[str, _Encoded], settings: Settings, rng: np.random.Generator, progress: Progress, until: float
) -> SegmentClassifier:
    progress("cluster", 0.1)
    share = math.ceil(CLASSIFIER_EXAMPLES / len(examples))
    # A segment that lasts through several levels counts once.
    distinct = [rng.permutation(np.unique(each.moments, axis=0))[:share] for each in examples.values()]
    moments = rng.permutation(np.concatenate(distinct))
    classes = segment_classes(moments, settings, rng)
    classifier = train_classifier(moments, classes, settings, rng, _stage(progress, "classifier", 0.1, until))
    classifier.facts["models"] = len(examples)
    return classifier


def _classified(models: list[_Encoded], classifier: SegmentClassifier, settings: Settings) -> Classified:
    return Classified(
        np.concatenate(
            [classifier.codes(m, settings.graded) for m in [np.empty((0, 4)), *(e.moments for e in models)]]
        ),
        np.concatenate([np.empty(0, np.int32), *(model.steps for model in models)]),
        np.repeat(np.arange(len(models)), [len(model.steps) for model in models]),
    )


def _never_named(bank: Bank, clean: dict[str, _Encoded], classifier: SegmentClassifier, settings: Settings) -> set[str]:
    """The models of a bank that it does not name for any of their own groups."""
    unnamed = set()
    for output, model in enumerate(bank.models):
        if model in clean:
            codes = classifier.codes(clean[model].moments, settings.graded)
            witnesses = np.zeros(len(codes), int)
            for size in SIZES:
                groups = adjacent_groups(clean[model].steps, size)
                witnesses[groups[:, 0]] += verdicts(bank.outputs(codes[groups]), settings.firing) == output
            if witnesses.max() < settings.witnesses:
                unnamed.add(model)
    return unnamed


def _chiralities(part: Part, outline: Outline, settings: Settings) -> tuple[bool, bool]:
    either = part.reversible and settings.both_ways
    return either or not outline.y_up, either or outline.y_up


def _warnings(views: list[tuple[Part, Outline]], view_models: list[str], models: set[str], message: str) -> list[dict]:
    pairs = zip(views, view_models, strict=True)
    names = dict.fromkeys(part.name for (part, view), model in pairs if model in models and not view.is_pattern)
    return [{"parts": list(names), "message": message}] if names else []


def _stage(progress: Progress, name: str, start: float, end: float) -> Callable[[float], None]:
    return lambda done: progress(name, float(start + done * (end - start)))
