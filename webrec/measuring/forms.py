from typing import Any

from django import forms

from webrec.catalogue.models import Catalogue
from webrec.measuring.choosing import ScaleChoice, automatic_station
from webrec.measuring.models import Station
from webrec.web.stale_forms import EditForm

DISTANCE_HELP = "From the lens straight down to the table. It lets a part's thickness be allowed for."
KEPT = "kept"  # as a source: the scene's own copy of a station that has since been deleted
BAR_HELP = "Only if the printer scaled the markers: what their 100 mm line really measures."


class DefaultsForm(EditForm, forms.ModelForm[Catalogue]):
    class Meta:
        model = Catalogue
        fields = ("tolerance", "thickness")
        help_texts = {  # noqa: RUF012
            "tolerance": "How far an edge may lie from where it is drawn. Parts without one are not checked.",
            "thickness": "The top of a thick part is nearer the camera, and looks too large unless this is known.",
        }


class _Photos(forms.ClearableFileInput):
    allow_multiple_selected = True


class _PhotosField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField().clean(photo) for photo in data or []]


class StationForm(forms.ModelForm[Station]):
    flat = forms.FileField(label="Photo of the markers lying flat on the table")
    tilted = _PhotosField(
        label="More photos",
        required=False,
        widget=_Photos,
        help_text="About five, with the sheet on a board, tilted and in the corners of the picture. They give the "
        "lens's distortion and the camera's distance.",
    )
    distance = forms.FloatField(label="Camera's distance in mm", required=False, help_text=DISTANCE_HELP)
    bar = forms.FloatField(label="Printed line in mm", required=False, help_text=BAR_HELP)

    field_order = ("name", "flat", "tilted", "distance", "bar", "automatic")

    class Meta:
        model = Station
        fields = ("name", "automatic")
        labels = {"automatic": "Use it automatically"}  # noqa: RUF012


class ScaleForm(forms.Form):
    """Of its fields, those count that belong to the chosen source."""

    source = forms.ChoiceField(label="Scale from")
    points = forms.RegexField(r"^(-?\d{1,6}(\.\d+)?,){3}-?\d{1,6}(\.\d+)?$", required=False, widget=forms.HiddenInput)
    mm = forms.FloatField(label="Distance between the points in mm", required=False)
    px_per_mm = forms.FloatField(label="Pixels per mm", required=False, help_text="The camera must look straight down.")
    bar = forms.FloatField(label="Printed line in mm", required=False, help_text=BAR_HELP)
    distance = forms.FloatField(label="Camera's distance in mm", required=False, help_text=f"Optional. {DISTANCE_HELP}")

    @classmethod
    def of_scene(cls, scene: Any, data: Any = None) -> "ScaleForm":
        """It opens on the scale of the recognition that the scene shows."""
        return cls(scene.catalogue, _in_use(scene), data)

    def __init__(self, catalogue: Catalogue, chosen: dict[str, Any], data: Any = None) -> None:
        super().__init__(data, initial=self._initial(chosen), auto_id="scale-%s")
        self.stations = {str(each.pk): each for each in catalogue.stations.order_by("name") if each.calibration}
        sources = {"markers": "Markers in the photo", "points": "Two points", "px_per_mm": "Pixels per mm"}
        sources |= {key: f"Station: {station}" for key, station in self.stations.items()}
        if (station := chosen.get("station")) and str(station["id"]) not in sources:
            sources[KEPT], self.initial["source"] = f"Station: {station['name']} (deleted)", KEPT
        self.fields["source"] = forms.ChoiceField(label="Scale from", choices=sources)

    @staticmethod
    def _initial(chosen: dict[str, Any]) -> dict[str, Any]:
        if points := chosen.get("points"):
            return chosen | {"source": "points", "points": ",".join(f"{n:.2f}" for n in points[:4]), "mm": points[4]}
        source = "px_per_mm" if "px_per_mm" in chosen else chosen.get("station", {}).get("id", "markers")
        return chosen | {"source": source}

    def clean(self) -> None:
        source = self.cleaned_data.get("source", "")
        if source == "points" and not self.cleaned_data.get("points"):
            self.add_error("source", "Click the two points in the photo first.")
        if (needed := {"points": "mm", "px_per_mm": "px_per_mm"}.get(source)) and self.cleaned_data.get(needed) is None:
            self.add_error(needed, "Give a number.")

    @property
    def choice(self) -> ScaleChoice:
        given, distance = self.cleaned_data, self.cleaned_data["distance"]
        match given["source"]:
            case "markers":
                return ScaleChoice(markers=True, bar=given["bar"], distance=distance)
            case "points":
                return ScaleChoice(points=[*map(float, given["points"].split(",")), given["mm"]], distance=distance)
            case "px_per_mm":
                return ScaleChoice(px_per_mm=given["px_per_mm"], distance=distance)
        return ScaleChoice(station=self.stations.get(given["source"]), distance=distance)


def _in_use(scene: Any) -> dict[str, Any]:
    """Version 0.1.0 did not note which automatic station it had taken."""
    chosen, scale = (scene.recognition.measuring, scene.recognition.scale) if scene.recognition else ({}, None)
    unnoted = scale and scale["source"] == "station" and "station" not in chosen
    station = automatic_station(scene.catalogue, (scene.width, scene.height)) if unnoted else None
    return chosen | ({"station": {"id": station.pk}} if station else {})
