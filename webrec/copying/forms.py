from typing import Any

from django import forms

from recognition.measuring import THICKNESSES

THICKNESS_HELP = "Optional. The top of a thick object is nearer the camera, and looks too large unless this is known."


class ThicknessForm(forms.Form):
    thickness = forms.FloatField(
        label="Thickness in mm",
        required=False,
        min_value=THICKNESSES[0],
        max_value=THICKNESSES[1],
        help_text=THICKNESS_HELP,
    )


class PhotoForm(ThicknessForm):
    photo = forms.FileField(widget=forms.FileInput({"accept": "image/*,.heic"}))

    field_order = ("photo", "thickness")


class ObjectsForm(ThicknessForm):
    """A point picks one object."""

    x = forms.FloatField(required=False)
    y = forms.FloatField(required=False)
    every_object = forms.BooleanField(required=False)

    @property
    def changes(self) -> dict[str, Any]:
        given = self.cleaned_data
        changes = {"thickness": given["thickness"]} if "thickness" in self.data else {}
        if given["every_object"]:
            return changes | {"picks": [], "every_object": True}
        point = [given["x"], given["y"]]
        return changes if None in point else changes | {"picks": [point], "every_object": False}
