"""The limits of a revision, worked out from scratch at each question."""

from tests.simulation.knowledge import app_of, is_under, path_of, requested


class Limits:
    def __init__(self, revision, clock):
        self.queues = dict(revision.config.root.walk())
        self._overlay, self._clock = revision.overlay, clock
        self.windows = revision.overlay.windows

    def max(self, path):
        most = dict(self.queues[path].quota.max)
        for grant in self._overlay.grants:
            if grant.queue == path and self._clock() < grant.until:
                most = {name: limit + grant.resources.get(name, 0) for name, limit in most.items()}
        return most

    def has_queue_of(self, pod):
        return pod.submission.queue in self.queues

    def guaranteed(self, path):
        """A guarantee of zero is no guarantee."""
        given = self.queues[path].quota.guaranteed if path in self.queues else {}
        return {name: amount for name, amount in given.items() if amount}

    def own_property(self, path, key):
        return self.queues[path].properties.get(key) if path in self.queues else None

    def inherited_property(self, pod, key):
        return next(filter(None, (self.own_property(path, key) for path in path_of(pod))), None)

    def is_paused(self, pod):
        return any(is_under(pod, pause.queue) for pause in self._overlay.pauses)

    def passed_by(self, starters, holders, maxima=True):
        """The first limit that some pods of one application would pass by starting, if any."""
        first, wanted = starters[0], requested(starters)
        for path, spec in self.queues.items():
            if not is_under(first, path):
                continue
            inside = [pod for pod in holders if is_under(pod, path)]
            if maxima and not fits(wanted, requested(inside), self.max(path)):
                return f"the max of {path}"
            own = [pod for pod in inside if pod.submission.user == first.submission.user]
            if not all(fits(wanted, requested(own), limit.max) for limit in spec.limits):
                return f"its user's limit in {path}"
            if self._has_too_many_applications(path, first, holders):
                return f"the number of applications in {path}"
        return None

    def has_room_for_application(self, pod, holders):
        levels = (path for path in self.queues if is_under(pod, path))
        return not any(self._has_too_many_applications(path, pod, holders) for path in levels)

    def _has_too_many_applications(self, path, pod, holders):
        running = {app_of(each) for each in holders if is_under(each, path)}
        most = self.queues[path].quota.max_applications
        return app_of(pod) not in running and 0 < most <= len(running)


def fits(wanted, used, most):
    """What `most` does not name is unlimited."""
    return all(used[name] + amount <= most[name] for name, amount in wanted.items() if name in most)
