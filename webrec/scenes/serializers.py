from typing import Any, get_args

from rest_framework import serializers

from recognition import METHODS, FaceRole, Scope
from webrec.catalogue.models import NAME_LENGTH, Catalogue, Index, Part
from webrec.jobs.api import JobSerializer
from webrec.measuring.api import Scaling
from webrec.scenes.models import Archive, Batch, Candidate, Detection, Explanation, Recognition, Rejection, Scene
from webrec.scenes.requesting import Options
from webrec.teams.api import TeamRowField

FACE_ROLES = get_args(FaceRole)


class BatchSerializer(serializers.ModelSerializer[Batch]):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    counts = serializers.DictField(child=serializers.IntegerField(), read_only=True, help_text="Scenes by status.")

    class Meta:
        model = Batch
        fields = ("id", "catalogue", "name", "counts", "created_at", "page")

    def validate_catalogue(self, catalogue: Catalogue) -> Catalogue:
        if self.instance and self.instance.catalogue != catalogue:
            raise serializers.ValidationError("A batch cannot move to another catalogue.")
        return catalogue


class ArchiveSerializer(serializers.ModelSerializer[Archive]):
    job = JobSerializer()
    reasons = serializers.ListField(child=serializers.CharField(), help_text="For the first files that were skipped.")

    class Meta:
        model = Archive
        fields = ("id", "batch", "name", "job", "added", "skipped", "reasons")


class CandidateSerializer(serializers.ModelSerializer[Candidate]):
    name = serializers.CharField(source="part.name")

    class Meta:
        model = Candidate
        fields = ("part", "name", "score")


class FaceEvidenceSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(
        FACE_ROLES,
        help_text="The face `found` the part, `chose` among parts of one outline, `turned` a symmetric one, "
        "`confirmed` the outline, or was `unseen`.",
    )
    likeness = serializers.FloatField(help_text="From 0 to 1.")
    stretches = serializers.ListField(child=serializers.DictField(), help_text="The face's own edges.")
    rivals = CandidateSerializer(many=True, help_text="Other faces of this outline, with their likeness as the score.")
    deciding = serializers.JSONField(help_text="Rings round the places where it differs from the first rival.")


class DetectionSerializer(serializers.ModelSerializer[Detection]):
    name = serializers.CharField(source="part.name", allow_null=True)
    number = serializers.CharField(source="part.number", allow_null=True)
    candidates = CandidateSerializer(many=True)
    nearest = CandidateSerializer(many=True)
    runner_up = CandidateSerializer(allow_null=True)
    face = FaceEvidenceSerializer(allow_null=True)

    class Meta:
        model = Detection
        fields = (
            *("id", "recognition", "kind", "part", "name", "number", "revision", "score", "deviating"),
            *("transform", "centre", "angle", "scale", "mirrored", "visible", "residual", "pose", "method", "symmetry"),
            *("angle_known", "points"),
            *("candidates", "nearest", "runner_up", "outline", "stretches", "face"),
            *("millimetres", "check_result", "inspection"),
        )


class RejectionSerializer(serializers.ModelSerializer[Rejection]):
    name = serializers.CharField(source="part.name")

    class Meta:
        model = Rejection
        fields = ("part", "name", "score", "reason", "rival", "outline")


class RecognitionSummarySerializer(serializers.ModelSerializer[Recognition]):
    job = JobSerializer()
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Why the scale is missing or in doubt.")

    class Meta:
        model = Recognition
        fields: tuple[str, ...] = (
            *("id", "scene", "index", "method", "only", "scope", "measuring", "job"),
            *("found", "doubts", *Recognition.CHECK_COUNTS, "warnings"),
            *("hypotheses_tested", "cut_short", "seconds", "created_at"),
        )


class RecognitionSerializer(RecognitionSummarySerializer):
    detections = DetectionSerializer(many=True, source="identified")
    unknown = DetectionSerializer(many=True)
    rejected = RejectionSerializer(many=True)

    class Meta(RecognitionSummarySerializer.Meta):
        fields = (*RecognitionSummarySerializer.Meta.fields, "scale", "detections", "unknown", "rejected")


class SceneSummarySerializer(serializers.ModelSerializer[Scene]):
    recognition = RecognitionSummarySerializer()
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Scene
        fields = (
            *("id", "catalogue", "batch", "folder", "name", "width", "height"),
            *("status", "lowest_score", "assignee", "created_by", "created_at", "page", "recognition"),
        )


class SceneSerializer(SceneSummarySerializer):
    recognition = RecognitionSerializer()


class ExplanationSerializer(serializers.ModelSerializer[Explanation]):
    job = JobSerializer()
    trace = serializers.JSONField(source="content", allow_null=True, help_text="It names parts by their ids.")

    class Meta:
        model = Explanation
        fields = ("recognition", "job", "trace")


def _numbers(count: int, meaning: str) -> serializers.ListField:
    number = serializers.FloatField()
    return serializers.ListField(child=number, min_length=count, max_length=count, required=False, help_text=meaning)


class Searching(Scaling):
    method = serializers.ChoiceField(METHODS, default="auto")
    only = TeamRowField(queryset=Part.objects.all(), many=True, required=False, help_text="Search for just these.")
    index = TeamRowField(queryset=Index.objects.all(), default=None, help_text="The active one unless given.")
    region = _numbers(4, "Left, top, right and bottom, in pixels. Only parts whose centres lie in it are reported.")
    angles = _numbers(2, "From and to, in degrees clockwise. Only parts that are turned so are reported.")
    max_finds = serializers.IntegerField(min_value=1, required=False, help_text="Report only so many, the best.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        scope = Scope(attrs.get("region"), attrs.get("angles"), attrs.get("max_finds")).to_json() or None
        options = Options(attrs["method"], attrs.get("only", ()), attrs["index"], self.scale_choice(attrs), scope)
        return attrs | {"options": options}


class NewScene(Searching):
    catalogue = TeamRowField(queryset=Catalogue.objects.all())
    batch = TeamRowField(queryset=Batch.objects.all(), default=None, help_text="That of the day unless given.")
    image = serializers.FileField()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["batch"] and attrs["batch"].catalogue != attrs["catalogue"]:
            raise serializers.ValidationError({"batch": ["It is in another catalogue."]})
        return super().validate(attrs)


class MoreScenes(Searching):
    images = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    paths = serializers.ListField(
        child=serializers.CharField(max_length=2000), default=list, help_text="Each image's path within its folder."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        paths = attrs["paths"] or [image.name for image in attrs["images"]]
        if len(paths) != len(attrs["images"]):
            raise serializers.ValidationError({"paths": ["Give one path for each image, or none."]})
        return super().validate(attrs | {"paths": paths})


class NewArchive(Searching):
    batch = TeamRowField(queryset=Batch.objects.all())
    file = serializers.FileField()


class NewRecognition(Searching):
    scene = TeamRowField(queryset=Scene.objects.all())


class NewPattern(serializers.Serializer[None]):
    name = serializers.CharField(max_length=NAME_LENGTH)
    box = serializers.ListField(
        child=serializers.FloatField(), min_length=4, max_length=4, help_text="Left, top, right and bottom, in pixels."
    )
