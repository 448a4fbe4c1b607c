from .errors import InputError as InputError
from .geometry.faces import Face as Face
from .geometry.outlines import Outline as Outline, Part as Part
from .index import SHAPES as SHAPES, Index as Index, artefact_names as artefact_names, train_artefact as train_artefact
from .measuring.calibration.stations import Station as Station
from .measuring.settings import Measuring as Measuring, Ruler as Ruler, Spec as Spec
from .methods import METHODS as METHODS, PROPOSERS as PROPOSERS
from .progress import Progress as Progress
from .reading.images import read_image as read_image
from .reading.models import read_parts as read_parts
from .results import (
    Candidate as Candidate,
    Detection as Detection,
    FaceEvidence as FaceEvidence,
    FaceRole as FaceRole,
    Inspection as Inspection,
    Rejection as Rejection,
    Result as Result,
    Stretch as Stretch,
    Unknown as Unknown,
    points_json as points_json,
    rounded as rounded,
)
from .scoping.scopes import Scope as Scope
from .searching import recognize as recognize
from .warming import recognise_plainly as recognise_plainly, warm_up as warm_up
