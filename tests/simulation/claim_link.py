"""What the cluster port promises about writes to claims, however late they and their watch are."""

from scheduler.core.api.decisions import ReserveClaims
from scheduler.core.api.events import Refused, Write
from scheduler.core.api.objects.devices import ResourceClaim


def _keys(decision):
    if isinstance(decision, ReserveClaims):
        return {claim.key for claim, _ in decision.claims}
    return {decision.claim.key}


class ClaimLink:
    """Belongs to one leadership term."""

    def __init__(self, send):
        self._send = send
        self._unfinished = []  # The writes to one claim are made in the order of their decisions.
        self._unanswered = []  # Reservations that have been made or refused, with any refusal.

    def accept(self, decision):
        self._unfinished.append(decision)
        if self._is_next(decision):
            self._send(decision)

    def finish(self, decision, refusal):
        held = [each for each in self._unfinished if not self._is_next(each)]
        self._unfinished = [each for each in self._unfinished if each is not decision]
        if isinstance(decision, ReserveClaims):
            self._unanswered.append((decision, refusal))
        for each in filter(self._is_next, held):
            self._send(each)

    def take_refusals(self, watches):
        """A reservation is refused only once the watch has shown whatever was written."""
        if not self._unanswered or not watches.has_caught_up(ResourceClaim):
            return []
        answered, self._unanswered = self._unanswered, []
        return [
            refusal or Refused(Write.CLAIMS, decision.pod.uid, "it is not seen to be reserved")
            for decision, refusal in answered
            if refusal or decision.pod.uid not in watches.seen_reserved
        ]

    def _is_next(self, decision):
        first = next(each for each in self._unfinished if _keys(each) & _keys(decision))
        return first is decision
