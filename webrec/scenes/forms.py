from typing import Any

from django import forms
from django.db.models import Q

from recognition import METHODS
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part
from webrec.scenes.models import Batch
from webrec.scenes.requesting import Options


class BatchForm(forms.ModelForm[Batch]):
    class Meta:
        model = Batch
        fields = ("name",)


class PatternForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH)
    box = forms.JSONField()


class OptionsForm(forms.Form):
    method = forms.ChoiceField(choices=[(name, name) for name in METHODS])
    only = forms.CharField(
        required=False,
        label="Search only for",
        widget=forms.Textarea({"rows": 2}),
        help_text="Part names, numbers or tags, one to a line. Leave it empty for the whole catalogue.",
    )

    def __init__(self, catalogue: Catalogue, data: Any = None) -> None:
        super().__init__(data)
        self.catalogue = catalogue

    def clean_only(self) -> list[Part]:
        parts: list[Part] = []
        for word in filter(None, map(str.strip, self.cleaned_data["only"].splitlines())):
            found = self.catalogue.parts.live().filter(Q(name=word) | Q(number=word) | Q(tags__name=word))
            if not found:
                raise forms.ValidationError(f"No part has “{word}” as its name, number or tag.")
            parts += found
        return parts

    @property
    def options(self) -> Options:
        return Options(**self.cleaned_data)
