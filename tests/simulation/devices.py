"""No device is given twice, and a pod runs only with the devices that it claims."""

from scheduler.core.api.events import Gone, Refused, Seen, Write
from scheduler.core.api.objects.devices import ResourceClaim
from tests.simulation.costs import claim_keys, devices_of


def held_by(allocation):
    return {device.id for device in allocation.devices} if allocation else set()


def node_of(allocation):
    """Each node of a schedule has a pool of its own name, and a pod's claim is within one."""
    (pool,) = {device.pool for device in allocation.devices}
    return pool


class DeviceChecker:
    """Checks the device decisions of one leadership term."""

    def __init__(self, stage, known):
        self._stage, self._known = stage, known
        self._unanswered = {}  # By the pod's UID, the claim and the devices that are being written.

    def hear(self, news):
        match news:
            case Seen(ResourceClaim() as claim):
                for consumer in claim.reserved_for:
                    self._unanswered.pop(consumer.uid, None)
            case Gone(kind, key) if kind is ResourceClaim:
                self._unanswered = {
                    u: each for u, each in self._unanswered.items() if each[0] != key
                }
            case Refused(Write.CLAIMS, uid):
                self._unanswered.pop(uid, None)

    def judge_reservation(self, decision):
        pod, ((claim, chosen),) = decision.pod, decision.claims
        devices = held_by(chosen or claim.allocation)
        assert len(devices) == devices_of(pod), f"{pod.name} gets {len(devices)} devices"
        if chosen:
            published = {
                (each.driver, each.pool, device.name)
                for each in self._known.slices.values()
                for device in each.devices
            }
            assert devices <= published, f"{pod.name} gets a device that no slice has"
            taken = self._taken_by_others(claim.key).union(
                *(others for key, others in self._unanswered.values() if key != claim.key)
            )
            assert devices.isdisjoint(taken), f"{pod.name} gets a device that is given twice"
        else:
            self._stage.note("claim is shared", pod.name)
        self._unanswered[pod.uid] = claim.key, devices

    def judge_bind(self, pod, node):
        for key in claim_keys(pod):
            claim = self._known.claims.get(key)
            is_ready = claim and claim.is_reserved_for(pod.uid)
            assert is_ready, f"{pod.name} is bound before its claim is reserved"
            assert node_of(claim.allocation) == node, f"{pod.name} is bound away from its devices"
            is_alone = held_by(claim.allocation).isdisjoint(self._taken_by_others(key))
            assert is_alone, f"{pod.name} is bound with a device that another claim has"

    def _taken_by_others(self, key):
        others = (claim for claim in self._known.claims.values() if claim.key != key)
        return set().union(*(held_by(claim.allocation) for claim in others))


class DevicesInUse:
    """Looks at the cluster's own pods and claims."""

    def __init__(self, truth):
        self._truth = truth
        self._excused = set()

    def excuse(self, pod):
        """An earlier leader's bind or release landed after this leader had read the cluster."""
        self._excused.add(pod.uid)

    def check(self):
        claims = {claim.key: claim for claim in self._truth.server.listed(ResourceClaim)}
        owners = {}
        for pod in self._truth.pods():
            for key in claim_keys(pod) if pod.node and pod.uid not in self._excused else ():
                allocation = key in claims and claims[key].allocation
                assert allocation, f"{pod.name} runs without its devices in truth"
                assert node_of(allocation) == pod.node, f"{pod.name} runs away from its devices"
                for device in held_by(allocation):
                    assert owners.setdefault(device, key) == key, f"{device} is used twice in truth"

    def check_at_rest(self):
        running = {pod.uid for pod in self._truth.pods() if pod.node}
        for claim in self._truth.server.listed(ResourceClaim):
            is_used = any(consumer.uid in running for consumer in claim.reserved_for)
            assert is_used or not claim.allocation, f"{claim.name} holds idle devices for ever"
