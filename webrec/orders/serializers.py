from collections import Counter
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from recognition.orders import MAX_QUANTITY, Doubt, Order as EngineOrder, checked
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Part
from webrec.orders import lines
from webrec.orders.models import Line, Order, Photo
from webrec.orders.showing import Counted
from webrec.scenes.models import Scene
from webrec.scenes.serializers import Searching
from webrec.teams.api import TeamRowField
from webrec.teams.models import User


class OrderLineSerializer(serializers.ModelSerializer[Line]):
    part = serializers.IntegerField(source="part_id", min_value=1, max_value=2**63 - 1)
    quantity = serializers.IntegerField(min_value=1, max_value=MAX_QUANTITY)

    class Meta:
        model = Line
        fields = ("part", "quantity")


class OrderPhotoSerializer(serializers.ModelSerializer[Photo]):
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Photo
        fields = ("id", "order", "scene", "page")


class OrderSerializer(serializers.ModelSerializer[Order]):
    lines = OrderLineSerializer(many=True)
    photos = OrderPhotoSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Order
        fields = ("id", "catalogue", "name", "may_overlap", "warnings", "created_at", "page", "lines", "photos")


class OrderChange(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=NAME_LENGTH, required=False)
    may_overlap = serializers.BooleanField(
        required=False, allow_null=True, help_text="False if no piece is in two photos."
    )
    lines = OrderLineSerializer(many=True, required=False)
    text = serializers.CharField(required=False, help_text="In place of `lines`: `4 x Bracket` on each line.")
    file = serializers.FileField(required=False, help_text="In place of `lines`: a table or a nested sheet.")
    add_parts = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="Whether a nest's unknown shapes become parts. An editor's do, unless one is nearly known.",
    )
    hands_apart = serializers.BooleanField(required=False, help_text="On a nest, mirror images are different parts.")


class NewOrder(OrderChange):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())


def wanted_in(
    given: dict[str, Any], catalogue: Catalogue, user: User, order: Order | None = None
) -> EngineOrder | None:
    """What a validated OrderChange asks for, if it says. The new parts of a nest are added."""
    ways = given.keys() & {"lines", "text", "file"}
    if len(ways) > 1 or not (ways or order):
        raise serializers.ValidationError({"lines": ["Give one of lines, text and file."]})
    if not ways:
        return None
    if "lines" not in ways:
        file, adding = given.get("file"), lines.may_add_parts(catalogue, user, given.get("add_parts"))
        read = lines.read_lines(catalogue, given.get("text", ""), file, order, adding, given.get("hands_apart", False))
        return lines.with_new_parts(catalogue, read, file, user)
    quantities: Counter[str] = Counter()
    for line in given["lines"]:
        quantities[str(line["part_id"])] += line["quantity"]
    wanted = checked(quantities)
    known = map(str, Part.objects.filter(catalogue=catalogue, pk__in=list(wanted)).values_list("pk", flat=True))
    if strangers := wanted.keys() - set(known):
        raise serializers.ValidationError({"lines": [f"The catalogue has no part with the id {min(strangers)}."]})
    return EngineOrder(wanted)


class MorePhotos(Searching):
    images = serializers.ListField(child=serializers.FileField(), required=False)
    scenes = TeamRowField(queryset=Scene.objects.all(), many=True, required=False, help_text="Scenes that exist.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if not (given.get("images") or given.get("scenes")):
            raise serializers.ValidationError({"images": ["Give images, or the ids of scenes."]})
        return super().validate(given)


class Retake(Searching):
    image = serializers.FileField()


class TypedStack(serializers.Serializer[Any]):
    piece = serializers.CharField(help_text="Its `key` in the order's count.")
    quantity = serializers.IntegerField(min_value=1, max_value=MAX_QUANTITY)


class OverlapDecision(serializers.Serializer[Any]):
    other = TeamRowField(queryset=Photo.objects.all())
    same = serializers.BooleanField()


class OrderTotals(serializers.Serializer[Any]):
    ordered = serializers.IntegerField()
    present = serializers.IntegerField(help_text="Less the surplus.")
    missing = serializers.IntegerField()
    surplus = serializers.IntegerField()
    unknown = serializers.IntegerField()


class CountedLine(serializers.Serializer[Any]):
    part = serializers.IntegerField(source="part.pk")
    name = serializers.CharField(source="part.name")
    ordered = serializers.IntegerField()
    present = serializers.IntegerField()
    sound = serializers.IntegerField(help_text="Of those present, how many are beyond doubt.")
    missing = serializers.IntegerField()
    surplus = serializers.IntegerField()
    assumed = serializers.IntegerField(help_text="May be a lookalike that was not ordered.")
    undecided = serializers.IntegerField(help_text="May be another of the order's parts.")
    faulty = serializers.IntegerField(help_text="Failed the check against the drawing.")
    doubts = serializers.DictField(child=serializers.IntegerField(), help_text="How many pieces each doubt concerns.")


class CountedPiece(serializers.Serializer[Any]):
    key = serializers.CharField()
    centre = serializers.ListField(child=serializers.FloatField())
    part = serializers.IntegerField(allow_null=True)
    quantity = serializers.IntegerField(help_text="The same in each photo that shows the piece.")
    counted_as = serializers.ChoiceField(["counted", "surplus", "doubtful", "unknown", "repeat", "rejected"])
    doubts = serializers.ListField(child=serializers.ChoiceField([doubt.value for doubt in Doubt]))


class CountedPhoto(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="photo.pk")
    scene = serializers.IntegerField(source="photo.scene_id")
    pieces = serializers.SerializerMethodField()

    @extend_schema_field(CountedPiece(many=True))
    def get_pieces(self, marked: dict[str, Any]) -> list[dict[str, Any]]:
        """They are kept as JSON. A serializer would take longer over thousands than all the rest of the answer."""
        return [{name: value for name, value in mark.items() if name != "piece"} for mark in marked["pieces"]]


class PhotoOverlap(serializers.Serializer[Any]):
    first = serializers.IntegerField(source="first.pk")
    second = serializers.IntegerField(source="second.pk")
    pieces = serializers.IntegerField()
    judged = serializers.ChoiceField(["same", "possible", "different"])


class CountSerializer(serializers.Serializer[Counted]):
    order = serializers.IntegerField(source="order.pk")
    outcome = serializers.ChoiceField(["complete", "incomplete", "to-check"], source="state")
    busy = serializers.BooleanField(help_text="Photos are still being recognised or counted.")
    totals = OrderTotals()
    doubts = serializers.ListField(child=serializers.CharField())
    lines = CountedLine(source="rows", many=True)
    overlaps = PhotoOverlap(many=True)
    photos = CountedPhoto(source="marked_photos", many=True)
    tallies: Any = serializers.PrimaryKeyRelatedField(many=True, read_only=True, pk_field=serializers.IntegerField())
