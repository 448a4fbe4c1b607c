from typing import Any

from django import forms

from recognition import METHODS
from webrec.catalogue.models import Catalogue, Index
from webrec.evaluation.models import Evaluation
from webrec.scenes.models import Batch
from webrec.scenes.requesting import Options

OFFERED = 100  # of the newest indexes and batches
_METHODS = [(name, name) for name in METHODS]


class EvaluationForm(forms.Form):
    material = forms.ChoiceField(choices=Evaluation.Material, label="Scenes")
    batch = forms.ModelChoiceField(Batch.objects.none(), required=False, empty_label="All batches")
    index = forms.ModelChoiceField(Index.objects.none(), required=False, empty_label="The one in use")
    method = forms.ChoiceField(choices=_METHODS)
    baseline_index = forms.ModelChoiceField(
        Index.objects.none(), required=False, empty_label="The same", label="Compare with index"
    )
    baseline_method = forms.ChoiceField(choices=[("", "The same"), *_METHODS], required=False, label="or with method")

    def __init__(self, catalogue: Catalogue, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        indexes = catalogue.indexes.exclude(ready_at=None)
        for name, rows in {"batch": catalogue.batches.all(), "index": indexes, "baseline_index": indexes}.items():
            field: Any = self.fields[name]
            field.queryset = rows if self.is_bound else rows.order_by("-id")[:OFFERED]


def runs_asked_for(given: dict[str, Any]) -> list[Options]:
    """From the form's or the API's fields. A baseline shares what it does not name."""
    trial = Options(given["method"], index=given["index"])
    if not (given["baseline_index"] or given["baseline_method"]):
        return [trial]
    return [trial, Options(given["baseline_method"] or trial.method, index=given["baseline_index"] or trial.index)]
