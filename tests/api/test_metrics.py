from tests.support.web import rows
from tests.support.web.api_client import Client
from tests.support.web.metrics import scrape


def test_amounts_are_in_our_units_and_in_yunikorns(api):
    rows.queue("root.a", max={"cpu": 4000, rows.GPU: 8}, allocated={"cpu": 1500})
    ours, theirs = scrape(api), scrape(api, "/ws/v1/metrics")
    assert ours["berthline_queue_allocated", "root.a", "cpu"] == 1.5
    assert ours["berthline_queue_allocated", "root.a", rows.GPU] == 0
    assert theirs["yunikorn_queue_resource", "root.a", "vcore", "allocated"] == 1500


def test_yunikorns_max_is_the_one_that_its_api_gives(api):
    rows.node("n1", allocatable={"cpu": 8000})
    rows.queue("root")
    rows.queue("root.a", max={"cpu": 4000}, granted={"cpu": 2000})
    for path, most in {"root": 8000, "root.a": 6000}.items():
        assert api.get(f"/ws/v1/partition/default/queue/{path}").json()["maxResource"] == {
            "vcore": most
        }
        assert scrape(api)["yunikorn_queue_resource", path, "vcore", "max"] == most


def test_waiting_pods_are_counted_by_cause_and_never_named(api, django_assert_max_num_queries):
    for i in range(30):
        rows.skipped(f"secret-{i}", created=rows.ago(hours=2))
    rows.unschedulable("secret", {"Insufficient cpu": 1})
    rows.leader()
    with django_assert_max_num_queries(12):
        found = scrape(api)
    assert found["berthline_waiting_pods", "queue", "root.a", "skipped"] == 30
    assert found["berthline_waiting_pods", "nodes", "root.a", "unschedulable"] == 1
    assert found["berthline_oldest_wait_seconds", "queue", "root.a", "skipped"] >= 7200
    assert "secret" not in str(found)


def test_nodes_are_counted_in_tenths_that_include_their_upper_bound(api):
    for used in (0, 1, 2, 10, 11):
        rows.node(f"n{used}", allocatable={rows.GPU: 10}, allocated={rows.GPU: used})
    name = "yunikorn_scheduler_nvidia_com_gpu_node_usage_total"
    filled = {key[1]: count for key, count in scrape(api).items() if key[0] == name and count}
    assert filled == {"[0,10%]": 2, "(10%,20%]": 1, "(90%,100%]": 2}


def test_a_silent_leaders_figures_are_left_out(api):
    rows.leader(metrics="berthline_watch_lag_seconds 0.5\n")
    assert scrape(api)["berthline_watch_lag_seconds",] == 0.5
    rows.leader(heartbeat=rows.ago(minutes=1))
    found = scrape(api)
    assert found["berthline_scheduling",] == 0
    assert ("berthline_watch_lag_seconds",) not in found


def test_a_stranger_gets_none(db):
    assert Client().get("/metrics").status_code == 401
