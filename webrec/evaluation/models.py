from collections import Counter
from functools import cached_property

from django.db import models
from django.urls import reverse

from recognition import evaluating
from webrec.catalogue.models import Catalogue, Index, Part
from webrec.jobs.models import Job
from webrec.scenes.models import Batch, Scene
from webrec.storage.deletable import Deletable, OutsideTrash
from webrec.teams.models import TeamOwned, User


class Evaluation(Deletable, TeamOwned):
    """One or two runs on the same scenes. Its job works through them in turns, and the figures grow as it does."""

    class Material(models.TextChoices):
        SIGNED_OFF = "signed-off", "Signed-off scenes"
        # The self-tests, by their conditions in recognition.synthetic.rehearsing.
        LIGHT_TABLE = "light-table", "Self-test on a light table"
        BENCH = "bench", "Self-test on a textured bench"
        HARSH = "harsh", "Self-test in poor light, with thick and rough parts"

    team_path = "catalogue__team_id"

    catalogue = models.ForeignKey(Catalogue, models.CASCADE, related_name="evaluations")
    material = models.CharField(max_length=20, choices=Material)
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="+")  # if only its scenes count
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")
    planned = models.PositiveIntegerField()  # scenes
    done = models.PositiveIntegerField(default=0)
    # The next scene's id or, in a self-test, its number, and the one at which to stop.
    next_scene = models.PositiveBigIntegerField(default=0)
    end_scene = models.PositiveBigIntegerField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.get_material_display()

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])

    @property
    def is_self_test(self) -> bool:
        return self.material != self.Material.SIGNED_OFF

    @property
    def run(self) -> "Run":
        return self.runs.all()[0]

    @property
    def baseline(self) -> "Run | None":
        return next(iter(list(self.runs.all())[1:]), None)


class Run(models.Model):
    """An index and a method in an evaluation. The first is on trial, and any second is what it is compared with."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="runs")
    index = models.ForeignKey(Index, models.CASCADE, related_name="+")
    method = models.CharField(max_length=50)
    seconds = models.FloatField(default=0)  # in the engine, over all scenes
    totals = models.JSONField(default=dict)  # a recognition.evaluating.Score
    new_faults = models.PositiveIntegerField(default=0)  # those that the other run did not make
    cells = models.JSONField(default=list)  # [truth, taken for, count], as in recognition.evaluating, with parts' ids

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.index}, {self.method}"

    @property
    def total(self) -> evaluating.Score:
        return evaluating.Score(**self.totals)

    @property
    def seconds_a_scene(self) -> float | None:
        return self.seconds / self.evaluation.done if self.evaluation.done else None

    @cached_property
    def confusion(self) -> Counter[evaluating.Cell]:
        return Counter({(truth, found): count for truth, found, count in self.cells})

    @cached_property
    def scores(self) -> dict[str, evaluating.Score]:
        return evaluating.scores_of(self.confusion)


class Case(TeamOwned):
    """A true part, a find, or the two in one place: one crop behind a cell of the confusion matrix.

    Of a baseline only the faults that the other run mended are kept, and of a self-test's hits one in each scene.
    """

    team_path = "run__evaluation__catalogue__team_id"

    run = models.ForeignKey(Run, models.CASCADE, related_name="cases")
    scene = models.ForeignKey(Scene, models.CASCADE, null=True, related_name="+")
    picture = models.FileField(blank=True)  # the crop, in a self-test, whose scenes are not kept
    truth = models.ForeignKey(Part, models.CASCADE, null=True, related_name="+")
    found = models.ForeignKey(Part, models.CASCADE, null=True, related_name="+")
    undecided = models.BooleanField(default=False)  # among several parts, the true one included
    right = models.BooleanField(default=False)
    new_fault = models.BooleanField(default=False)  # the other run did not make it
    score = models.FloatField(null=True)
    square = models.JSONField()  # the crop's left, top and side in the scene
    # SVG paths in the crop, whose side is THUMBNAIL_SIDE.
    true_path = models.TextField(blank=True)
    found_path = models.TextField(blank=True)

    objects = OutsideTrash["Case"]()

    class Meta:
        indexes = (models.Index(fields=["run", "right"]), models.Index(fields=["run", "new_fault"]))
