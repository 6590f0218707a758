"""A demand placeholder names the claims of the pod that it stands for."""

from tests.support.core.devices import GPU_CLASS, DeviceWorld, claiming, machine, using
from tests.support.core.world import pod


def test_a_demand_placeholder_does_not_cost_its_owner_a_reservation():
    world = DeviceWorld(None, GPU_CLASS, *machine("n1", 1, cpu=1), pod("old"), *claiming("p", 1))
    world.wait(30)
    reserved = world.rows["reservations"]["p0"]
    world.wait(1)
    world.add(using("demand", "p0", demand_of="p0"))

    assert world.rows["reservations"].get("p0") == reserved
