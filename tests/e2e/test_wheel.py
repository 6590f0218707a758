import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.product import Product, printed_link

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_installed_wheel_migrates_and_serves_its_pages_and_assets(tmp_path):
    programs = tmp_path / "venv/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "-c", ROOT / "constraints.txt", ROOT], check=True)
    product = Product(tmp_path / "berthline", command=programs / "berthline")

    with product.scheduling("demo") as demo, requests.Session() as browser:
        browser.get(printed_link(demo))
        for path in ("/", "/admin/"):
            page = browser.get(product.url + path)
            assert page.status_code == 200
            assert "login" not in page.url
            assets = re.findall(r'(?:href|src)="(/static/[^"#]+)', page.text)
            assert any(asset.startswith("/static/berthline/") for asset in assets)
            assert {browser.get(product.url + asset).status_code for asset in assets} == {200}
