"""The metrics, as a scraper reads them."""

from prometheus_client.parser import text_string_to_metric_families


def scrape(client, path="/metrics"):
    response = client.get(path, headers={"Accept": "application/openmetrics-text"})
    assert response.status_code == 200
    families = text_string_to_metric_families(response.content.decode())
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }
