"""Reads explain and preview questions from the database, and stores the leader's answers."""

import logging
import threading
from collections.abc import Callable
from functools import partial

import msgspec
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Exists

from scheduler import config
from scheduler.accounting.past_use import read_past_use
from scheduler.cluster import placeholders
from scheduler.cluster.decode.sample import sample_objects
from scheduler.core.api.explanation import Explanation, Why
from scheduler.core.api.preview import Preview, WhatIf
from scheduler.core.dry_run.run import dry_run
from scheduler.core.explain import explain
from scheduler.core.playback.snapshot import Snapshot
from scheduler.engine.engine import Engine, NotLeadingError
from scheduler.models import Leader, Question
from scheduler.services import questions
from scheduler.services.questions import Reply

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
_ANY_UNANSWERED = (
    f"SELECT 1 FROM {Question._meta.db_table} WHERE kind = %s AND answer IS NULL LIMIT 1"
)


class Answerer(threading.Thread):
    """Answers one kind of question, so that a long preview delays no explanation."""

    def __init__(
        self, kind: type[Why | WhatIf], engine: Engine, epoch: Callable[[], int | None]
    ) -> None:
        super().__init__(name=f"answerer of {kind.__name__}", daemon=True)
        self._kind, self._engine, self._epoch = kind, engine, epoch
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

    def _begin(self, body: str) -> Callable[[], Explanation | Preview | None]:
        try:
            question = msgspec.json.decode(body, type=Why | WhatIf)
        except msgspec.DecodeError as error:
            # A newer release may have written a question that this one cannot decode.
            return partial(_fail, error)
        if isinstance(question, Why):
            return self._engine.query(partial(explain, why=question)).result
        return partial(self._preview, question)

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
