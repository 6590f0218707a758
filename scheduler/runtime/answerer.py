"""Reads questions from the database, and stores the leader's answers."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import msgspec
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Exists
from msgspec.structs import replace

from scheduler import config
from scheduler.accounting.past_use import read_past_use
from scheduler.cluster import placeholders
from scheduler.cluster.decode.sample import sample_objects
from scheduler.core.api.estimates import Timeline, Upcoming
from scheduler.core.api.explanation import Explanation, Why
from scheduler.core.api.preview import Preview, WhatIf
from scheduler.core.dry_run.run import dry_run
from scheduler.core.estimates.outlook import NOT_READY
from scheduler.core.estimates.timeline import timeline
from scheduler.core.explain import explain
from scheduler.core.playback.snapshot import Snapshot
from scheduler.engine.engine import Engine, NotLeadingError
from scheduler.models import Leader, Question
from scheduler.runtime.estimator import Estimator
from scheduler.services import questions
from scheduler.services.questions import Asked, Reply

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
# An answer waits this long for new estimates, and then makes do with older ones or with none.
_PATIENCE_SECONDS = 1.5
_ANY_UNANSWERED = (
    f"SELECT 1 FROM {Question._meta.db_table} WHERE kind = %s AND answer IS NULL LIMIT 1"
)


class Answerer(threading.Thread):
    """Answers one kind of question, so that a long preview delays no explanation."""

    def __init__(
        self,
        kind: type[Asked],
        engine: Engine,
        estimator: Estimator,
        epoch: Callable[[], int | None],
    ) -> None:
        super().__init__(name=f"answerer of {kind.__name__}", daemon=True)
        self._kind, self._engine, self._epoch = kind, engine, epoch
        self._estimator = estimator
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            try:
                self.answer_all()
            except NotLeadingError:
                pass  # The question stays unanswered, for the next leader.
            except DatabaseError:
                connection.close()  # The store has logged the outage.
        connection.close()

    def stop(self) -> None:
        self._stopping.set()

    def answer_all(self) -> None:
        if not self._engine.core or (epoch := self._epoch()) is None or not self._has_unanswered():
            return
        still_ours = Exists(Leader.objects.filter(epoch=epoch))
        asked = questions.unanswered(self._kind).values_list("id", "body")
        # Submit all questions before waiting for any answer, because an engine that has no queries
        # waiting sleeps between steps.
        for number, answer in [(number, self._begin(body)) for number, body in asked]:
            reply = msgspec.json.encode(_reply(answer))
            Question.objects.filter(still_ours, pk=number).update(answer=reply)

    def _has_unanswered(self) -> bool:
        # This is raw SQL, because building the query with the ORM ten times a second took 3% of a
        # core.
        with connection.cursor() as cursor:
            cursor.execute(_ANY_UNANSWERED, [self._kind.__name__])
            return cursor.fetchone() is not None

    def _begin(self, body: str) -> Callable[[], Explanation | Preview | Timeline | None]:
        try:
            question = msgspec.json.decode(body, type=Asked)
        except msgspec.DecodeError as error:
            # A newer release may have written a question that this one cannot decode.
            return partial(_fail, error)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        if isinstance(question, Why):
            explained = self._engine.query(partial(explain, why=question))
            return partial(self._with_estimate, explained, deadline)
        if isinstance(question, Upcoming):
            return partial(self._timeline, question, deadline)
        return partial(self._preview, question)

    def _with_estimate(
        self, explained: Future[Explanation | None], deadline: float
    ) -> Explanation | None:
        if not (explanation := explained.result()):
            return None
        outlook = self._estimator.outlook(deadline, explanation.uid)
        estimate = outlook.estimate(explanation.uid, time.time()) if outlook else NOT_READY
        return replace(explanation, estimate=estimate)

    def _timeline(self, question: Upcoming, deadline: float) -> Timeline | None:
        outlook = self._estimator.outlook(deadline)
        return timeline(outlook, question.queue) if outlook else None

    def _preview(self, question: WhatIf) -> Preview:
        proposed = config.read(question.queue_file.encode()).config
        sample = list(sample_objects(question.sample)) if question.sample else []
        snapshot = self._engine.query(Snapshot).result()
        return dry_run(snapshot, proposed, placeholders.as_created, sample, read_past_use)


def _fail(error: Exception) -> None:
    raise error


def _reply(answer: Callable[[], object]) -> Reply:
    try:
        return Reply(msgspec.Raw(msgspec.json.encode(answer(), enc_hook=dict)))
    except NotLeadingError:
        raise
    except Exception:
        log.exception("A question could not be answered.")
        return Reply(failure="The scheduler could not work this out. Its log says why.")
