import re

import pytest
import requests

from tests.support.processes import free_port
from tests.support.product import printed_link


@pytest.mark.slow
def test_the_printed_link_signs_in_to_a_lively_demo_that_leaves_nothing_behind(product):
    product.variables |= {
        "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/absent",
        "REDIS_URL": f"redis://127.0.0.1:{free_port()}",
        "KUBECONFIG": "absent",
        "ADMIN_PASSWORD": None,
    }
    with product.scheduling("demo") as demo, requests.Session() as browser:
        link = printed_link(demo)

        assert browser.get(f"{product.url}/demo/{'a' * 32}/").status_code == 404
        assert "/login" in browser.get(product.url).url

        overview = browser.get(link)

        assert (overview.status_code, overview.url) == (200, f"{product.url}/")
        assets = re.findall(r'(?:href|src)="(/static/[^"#]+)', overview.text)
        assert {browser.get(product.url + asset).status_code for asset in assets} == {200}
        for state in ("bound", "skipped", "unschedulable"):
            demo.until(lambda state=state: product.get("tasks/", state=state)["results"], state)
        assert product.get("maintenance/")["results"]
        assert product.get("health/")["problems"] == []

    assert demo.returncode == 0
    assert "Not Found" not in demo.output()
    assert list((product.folder / "data").iterdir()) == []
