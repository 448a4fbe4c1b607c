"""One explanation of the whole scene: the matches that stand together, and why each of the others lost."""

from dataclasses import dataclass, replace

import numpy as np

from recognition.verification.contests import advantage, contest
from recognition.verification.matches import Match
from recognition.verification.verifier import SURE, Verifier

ACCEPTED = 0.5
HOPELESS = 0.004  # no knowledge of its neighbours lifts a match from below this score
# Two parts in a heap share a few edges by chance. Sharing more than this, they are two readings of one thing.
MOST_SHARED = 0.35


@dataclass(frozen=True)
class Explanation:
    accepted: list[Match]
    # For each match that the verifier examined, in order: the match as last weighed, and what took its edges.
    fates: list[tuple[Match, Match | None]]


def explain_scene(verifier: Verifier) -> Explanation:
    examiner, matches = verifier.examiner, verifier.matches
    accepted: dict[int, Match] = {}
    fates: list[tuple[Match, Match | None]] = [(match, None) for match in matches]
    owners = np.full(len(examiner.scene.edges.table), -1, np.int32)
    hopeful = [number for number, match in enumerate(matches) if match.score > HOPELESS]
    for number in sorted(hopeful, key=lambda number: -matches[number].merit * min(matches[number].score, SURE)):
        match, shared = matches[number], owners[matches[number].edges]
        if np.count_nonzero(shared >= 0) > MOST_SHARED * len(shared):
            winner = accepted[int(np.bincount(shared[shared >= 0]).argmax())]
            fates[number] = match, winner
            if match.score >= ACCEPTED and winner.rivals is not None:
                winner.rivals.append((match, advantage(winner, match)))
            continue
        if match.score < SURE:
            match = examiner.among(match, list(accepted.values()))
            if match.score >= ACCEPTED and match.rivals is None:
                champion = contest(matches[number], examiner, verifier.hands)
                match = examiner.among(champion, list(accepted.values()))
        fates[number] = match, None
        if match.score >= ACCEPTED:
            accepted[number] = match
            claimed = np.zeros(len(owners), bool)
            examiner.claim(match, claimed)
            owners[claimed & (owners < 0)] = number
    for number, match in list(accepted.items()):
        if match.features[0] < 0.97:
            match = examiner.among(match, [other for key, other in accepted.items() if key != number])
            fates[number] = replace(match), None
            accepted[number] = fates[number][0]
            if match.score < ACCEPTED:
                del accepted[number]
    return Explanation(sorted(accepted.values(), key=lambda match: -match.score), fates)
