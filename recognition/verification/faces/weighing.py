"""The faces' turn, once the outlines have been selected: name what they enclose, then look for what they missed."""

from dataclasses import replace

import cv2
import numpy as np

from recognition.appearance.colours import Photo
from recognition.indexing.catalogue import NOT_SEARCHED, Catalogue
from recognition.results import FaceEvidence
from recognition.verification.faces.marked import LIT, MarkedFaces
from recognition.verification.faces.printed import Find, PrintedFaces
from recognition.verification.faces.printed_search import PrintedSearch, is_one_object
from recognition.verification.lookalikes import advantage, tied_readings
from recognition.verification.matches import ACCEPTED, FaceVerdict, Match
from recognition.verification.selection import Fate
from recognition.verification.verifier import Verifier

OTHER_FACE = "it has the outline of this part, but not its face"
NOT_WANTED = "it has the face of this part, which was not searched for"
REFUSED = 0.1  # what is left of such a match's score
SILHOUETTE, LIGHT_TABLE = 8.0, 170  # grey levels by which one varies, and of its ground
TELLING_OVERLAP = 0.2  # a telling outline must share so much more with a face to be the same object


def weigh_faces(verifier: Verifier, fates: list[Fate]) -> None:
    """Change the fates, and add those of the parts that only their faces show."""
    catalogue, pixels = verifier.examiner.catalogue, verifier.examiner.scene.pixels
    if not catalogue.appearances:
        return
    scene = Photo(pixels)
    printed = PrintedFaces(verifier, scene, [fate.match for fate in fates if fate.accepted])
    if len(printed.searched):
        finds = PrintedSearch(verifier, scene, printed).finds(fates)
        for fate in fates:
            if fate.accepted and not _gives_way(fate, finds, printed):
                _stand_alone(fate, printed, catalogue, scene)
        _forget_what_lost_to([fate.match for fate in fates if fate.refusal], fates)
        fates += [Fate(find.match, True) for find in finds]
    if len(catalogue.appearances.marked):
        marked = MarkedFaces(verifier, scene, [fate.match for fate in fates if fate.accepted])
        for fate in fates:
            if fate.accepted and fate.match.face is None:
                fate.match = marked.read(fate.match)
    for fate in fates:
        if fate.accepted and fate.match.face:
            _keep_to_the_searched(fate, verifier)


def _keep_to_the_searched(fate: Fate, verifier: Verifier) -> None:
    """Every face has had its say, so that a part which is not searched for is not taken for its twin."""
    match = fate.match
    wanted = [each for each in tied_readings(match) if verifier.chiralities[each.view] != NOT_SEARCHED]
    if not wanted:
        fate.accepted, fate.refusal = False, NOT_WANTED
    elif len(wanted) < len(tied_readings(match)):
        fate.match = replace(wanted[0], score=match.score, rivals=[(each, 0.0) for each in wanted[1:]], face=match.face)


def _forget_what_lost_to(refused: list[Match], fates: list[Fate]) -> None:
    """Those readings have the same outline, and are no news."""
    fates[:] = (
        fate
        for fate in fates
        if not (
            fate.lost_to and any(each.view == fate.lost_to.view and each.overlaps(fate.lost_to) for each in refused)
        )
    )


def _gives_way(fate: Fate, finds: list[Find], faces: PrintedFaces) -> bool:
    """To a face in its place, or to one whose print it is."""
    match, more = fate.match, TELLING_OVERLAP * (not faces.is_plain(fate.match))
    for find in finds:
        if is_one_object(match.hull, find.match.hull, more) or find.agreement.explains(match.points):
            fate.accepted, fate.lost_to = False, find.match
            return True
    return False


def _stand_alone(fate: Fate, faces: PrintedFaces, catalogue: Catalogue, scene: Photo) -> None:
    """A printed part's outline without its face. It stands if it is telling, or if no face could have been seen."""
    match, readings = fate.match, tied_readings(fate.match)
    if not (printed := [each.view for each in readings if faces.is_printed(each.view)]):
        return
    plain = faces.is_plain(match)
    alike = [catalogue.twins_of(printed[0]), *([catalogue.relatives_of(printed[0]).views] * plain)]
    twins = np.intersect1d(np.concatenate(alike), faces.searched).tolist()
    names = {catalogue.name_of(view) for view in (*twins, *(each.view for each in readings))}
    credible = [rival for rival, _ in match.rivals or [] if rival.score >= ACCEPTED and rival not in readings]
    if not plain or (len(names) > 1 and _is_a_silhouette(match, scene)):
        fate.match = replace(match, face=FaceVerdict(FaceEvidence("unseen", 0.0, ()), None, tuple(twins)))
    elif unprinted := [each for each in (*readings, *credible) if not faces.is_printed(each.view)]:
        heir = max(unprinted, key=lambda each: each.merit)
        rivals = [(each, advantage(heir, each)) for each in unprinted if each is not heir]
        fate.match = replace(heir, score=match.score if heir in readings else heir.score, rivals=rivals)
    else:
        fate.match, fate.accepted, fate.refusal = replace(match, score=REFUSED * match.score), False, OTHER_FACE


def _is_a_silhouette(match: Match, scene: Photo) -> bool:
    """Whether it is seen against the light, which hides any face."""
    rim = match.outline.rings[0]
    points = np.array([match.centre + share * (rim - match.centre) for share in (0.2, 0.4, 0.6, 0.8, 1.4)], np.float32)
    *within, around = cv2.remap(scene.sharp(0), points, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)
    darkest, usual, lightest = np.percentile(within, (10, 50, 90))
    return bool(usual < LIT[0] and lightest - darkest < SILHOUETTE and np.median(around) > LIGHT_TABLE)
