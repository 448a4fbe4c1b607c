from typing import Any

from django import forms
from django.db.models import FloatField

from webrec.catalogue.models import Catalogue, Part
from webrec.teams.models import Team, User


class CatalogueForm(forms.ModelForm[Catalogue]):
    class Meta:
        model = Catalogue
        fields = ("name", "description")
        widgets = {"description": forms.Textarea({"rows": 2})}  # noqa: RUF012


class NewCatalogueForm(CatalogueForm):
    class Meta(CatalogueForm.Meta):
        fields = ("name", "description", "team")  # type: ignore[assignment]

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.fields["team"] = forms.ModelChoiceField(Team.objects.filter(pk__in=user.edits_in), empty_label=None)
        if len(user.edits_in) == 1:
            self.fields["team"].widget = forms.HiddenInput()
            self.initial["team"] = user.edits_in[0]


def _measure(name: str) -> forms.Field | None:
    field = Part._meta.get_field(name)
    assert isinstance(field, FloatField)
    return field.formfield(validators=field.validators, help_text="Empty for that of the catalogue.")


class MeasuresForm(forms.Form):
    tolerance, thickness = _measure("tolerance"), _measure("thickness")


class PartForm(MeasuresForm):
    field_order = ("name", "number", "tags", "details")

    name = Part._meta.get_field("name").formfield()
    number = Part._meta.get_field("number").formfield()
    tags = forms.CharField(required=False, help_text="Separated by commas.")
    details = forms.CharField(
        required=False,
        label="Free fields",
        widget=forms.Textarea({"rows": 3}),
        help_text="One to a line, as name: value.",
    )
    reversible = forms.BooleanField(
        required=False, label="May lie turned over", help_text="Switch this off to keep left and right hands apart."
    )

    def __init__(self, part: Part, data: Any) -> None:
        initial = {"name": part.name, "number": part.number, "reversible": part.reversible}
        initial |= {"thickness": part.thickness, "tolerance": part.tolerance}
        initial["tags"] = ", ".join(tag.name for tag in part.tags.all())
        initial["details"] = "\n".join(f"{name}: {value}" for name, value in part.details.items())
        super().__init__(data, initial=initial)

    def clean_tags(self) -> list[str]:
        return [tag.strip() for tag in self.cleaned_data["tags"].split(",") if tag.strip()]

    def clean_details(self) -> dict[str, str]:
        details = {}
        for line in filter(str.strip, self.cleaned_data["details"].splitlines()):
            name, colon, value = line.partition(": " if ": " in line else ":")
            if not colon or not name.strip():
                raise forms.ValidationError(f"“{line}” has no name; write it as name: value.")
            details[name.strip()] = value.strip()
        return details
