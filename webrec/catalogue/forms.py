from typing import Any

from django import forms
from django.db.models import FloatField

from webrec.catalogue.models import Catalogue, Part
from webrec.teams.models import Team, User
from webrec.web.stale_forms import EditForm, merged_items


class CatalogueForm(forms.ModelForm[Catalogue]):
    class Meta:
        model = Catalogue
        fields = ("name", "description")
        widgets = {"description": forms.Textarea({"rows": 2})}  # noqa: RUF012


class SettingsForm(EditForm, CatalogueForm):
    pass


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


class PartForm(EditForm, MeasuresForm):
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
    ignore_face = forms.BooleanField(
        required=False, label="Ignore its face", help_text="Know it by its outline alone, whatever is on it."
    )

    def __init__(self, part: Part, data: Any) -> None:
        initial = {"name": part.name, "number": part.number, "reversible": part.reversible}
        initial["ignore_face"] = part.ignore_face
        initial |= {"thickness": part.thickness, "tolerance": part.tolerance}
        self.part, self.stored_tags = part, [tag.name for tag in part.tags.all()]
        initial["tags"] = ", ".join(self.stored_tags)
        initial["details"] = "\n".join(_line(name, value) for name, value in part.details.items())
        super().__init__(data, initial=initial)
        faces = part.views.filter(removed=False, revision__face__kind__in=["photo", "marks"])
        if not (part.ignore_face or faces.exists()):
            del self.fields["ignore_face"]

    def merge_tags(self, *versions: str) -> str:
        return ", ".join(merged_items(*map(_split_tags, versions)))

    def merge_details(self, *versions: str) -> str | None:
        """Unless both gave one field a value."""
        lines = merged_items(*map(_filled_lines, versions))
        return "\n".join(lines) if len({_split_line(line)[0] for line in lines}) == len(lines) else None

    def clean_tags(self) -> list[str]:
        """A tag with a comma, which the API can set, stays whole while all its pieces are there."""
        typed = _split_tags(self.cleaned_data["tags"])
        kept = [tag for tag in self.stored_tags if set(_split_tags(tag)) <= set(typed)]
        pieces = {piece for tag in kept for piece in _split_tags(tag)}
        return kept + [tag for tag in typed if tag not in pieces]

    def clean_details(self) -> dict[str, str]:
        """A line that was left alone keeps its field exactly, though that holds line breaks or colons."""
        stored = {_line(name, value): (name, value) for name, value in self.part.details.items()}
        details: dict[str, str] = {}
        for line in _filled_lines(self.cleaned_data["details"]):
            name, value = stored.get(line) or _split_line(line)
            if not name and line not in stored:
                raise forms.ValidationError(f"“{line}” has no name; write it as name: value.")
            if details.setdefault(name, value) != value:
                raise forms.ValidationError(f"“{name}” is given twice; remove one.")
        return details


def _split_tags(text: str) -> list[str]:
    return [tag.strip() for tag in text.split(",") if tag.strip()]


def _filled_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _line(name: str, value: str) -> str:
    return " ".join(f"{name}: {value}".splitlines()).strip()


def _split_line(line: str) -> tuple[str, str]:
    name, colon, value = line.partition(": " if ": " in line else ":")
    return name.strip() if colon else "", value.strip()
