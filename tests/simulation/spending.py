"""What one leader can know of each budget's spend. The schedules' budgets are all of CPU."""

from dataclasses import dataclass

from tests.simulation.knowledge import is_under, path_of

MILLICORE_SECONDS_AN_HOUR = 3600 * 1000


@dataclass
class _Account:
    period: str
    allowance: float  # Like the amounts below, in millicore-seconds.
    unread_since: float | None  # When counting began, until the ledger has given what came before.
    at_least: float = 0.0
    at_most: float = 0.0


class Spending:
    """Two bounds are kept, because only the leader knows which pods with claims have a node."""

    def __init__(self, clock, known):
        self._clock, self._known = clock, known
        self._counted_until = clock()
        self._accounts = {}

    def follow(self, limits):
        self.count()
        old, self._accounts = self._accounts, {}
        for path, spec in limits.queues.items():
            if budget := spec.budget:
                account = old.get(path)
                if not account or account.period != budget.period:
                    account = _Account(budget.period, 0, self._clock())
                account.allowance = budget.hours["cpu"] * MILLICORE_SECONDS_AN_HOUR
                self._accounts[path] = account

    def count(self):
        """Call this before anything that the leader knows changes."""
        seconds, self._counted_until = self._clock() - self._counted_until, self._clock()
        for path, account in self._accounts.items() if seconds else ():
            least, most = self._in_use(path)
            account.at_least += least * seconds
            account.at_most += most * seconds

    def hear_of(self, past):
        """The ledger can end before counting began, and running pods may have used that time."""
        for path, account in self._accounts.items():
            if account.unread_since == past.until:
                by_queue = past.spent[account.period].items()
                inside = (used for queue, used in by_queue if f"{queue}.".startswith(f"{path}."))
                recorded = sum(used.get("cpu", 0) for used in inside) / 1000
                unrecorded = self._in_use(path)[1] * (past.until - past.recorded_until)
                account.unread_since = None
                account.at_least += recorded
                account.at_most += recorded + unrecorded

    def surely_spent(self, pod):
        """The queue whose budget is spent, among those that hold the pod, if there is one."""
        spent = (path for path, each in self._over(pod) if each.at_least > each.allowance + 1)
        return next(spent, None)

    def may_be_spent(self, pod):
        """A queue that was removed and put back keeps its spend, so the ledger is not read."""
        self.count()
        accounts = (each for _, each in self._over(pod))
        return any(each.unread_since or each.at_most > each.allowance - 1 for each in accounts)

    def _over(self, pod):
        return [(path, self._accounts[path]) for path in path_of(pod) if path in self._accounts]

    def _in_use(self, path):
        placed = {pod.uid for pod, node in self._known.holders() if node}
        pods = [pod for pod in self._known.pods.values() if is_under(pod, path)]
        least = sum(pod.requests["cpu"] for pod in pods if pod.uid in placed)
        unsure = (pod for pod in pods if pod.constraints.device_claims and pod.uid not in placed)
        return least, least + sum(pod.requests["cpu"] for pod in unsure)
