import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from msgspec.structs import replace

from scheduler.config import MAX_BYTES
from scheduler.core.api.config import DEFAULT_CONFIG, NodeSort
from scheduler.services import revisions
from tests.support.web.admin_pages import Page, newest

SMALL = "partitions:\n- queues:\n  - name: etl\n    submitacl: '*'\n"


def upload(data):
    return SimpleUploadedFile("queues.yaml", data)


@pytest.mark.parametrize("name", ["policy", "hardware", "file"])
def test_an_untouched_form_adds_no_revision(visit, name):
    assert "Nothing was changed" in visit(name).save().text()
    assert revisions.current().number == 1


def test_the_first_edit_keeps_the_built_in_placement(admin_client):
    Page.open(admin_client, "file").save()
    Page.open(admin_client, "policy").save()
    assert revisions.current().number == 0

    Page.open(admin_client, "scheduler_queue_add").save(name="etl")
    assert revisions.current().config.rules == DEFAULT_CONFIG.rules
    assert newest("root.etl")


def test_the_policy_is_saved(visit, configured):
    page = visit("policy").add_row("weights", resource="pods", weight="0.25")
    page.save(
        {page.cell("weights", "cpu", "weight"): ""},
        node_sort="fair",
        preemption=None,
        quota_preemption="on",
    )

    sort = NodeSort(False, {"nvidia.com/gpu": 0.5, "pods": 0.25})
    expected = replace(configured, node_sort=sort, preemption=False, quota_preemption=True)
    assert revisions.current().config == expected


@pytest.mark.parametrize("policy", ["", "  nodesortpolicy: {type: fair}\n"])
def test_another_edit_neither_adds_nor_drops_a_node_sort_policy(visit, policy):
    revisions.submit(f"{SMALL}{policy}".encode(), "git")
    visit("policy").save(preemption=None)

    assert revisions.current().text == f"{SMALL}{policy}  preemption:\n    enabled: false\n"


def test_the_default_policy_is_the_absence_of_one(visit):
    revisions.submit(SMALL.encode(), "git")
    visit("policy").save(node_sort="fair")
    assert revisions.current().text == f"{SMALL}  nodesortpolicy:\n    type: fair\n"

    visit("policy").save(node_sort="default")
    assert revisions.current().text == SMALL

    page = visit("policy")
    refused = page.save({page.cell("weights", "cpu", "weight"): "2"})
    assert "takes no weights" in refused.errors["node_sort"]


def test_a_negative_weight_is_an_error_on_its_cell(visit):
    page = visit("policy")
    cell = page.cell("weights", "nvidia.com/gpu", "weight")

    assert "not a weight" in page.save({cell: "-1"}).errors[cell]


def test_a_pasted_file_downloads_as_it_was_written(visit, admin_client):
    visit("file").save(text=f"# Ours\n{SMALL}".replace("\n", "\r\n"))
    response = admin_client.get(reverse("admin:download"))

    assert response.getvalue().decode() == f"# Ours\n{SMALL}"
    assert response["Content-Disposition"] == 'attachment; filename="queues.yaml"'


def test_an_upload_is_read_as_saved_and_its_warnings_are_shown(visit):
    text = f"{SMALL}    properties: {{colour: teal}}\n"
    page = visit("file").save(upload=upload(text.encode("utf-16")))

    assert newest("root.etl").properties == {"colour": "teal"}
    assert "line 5, root.etl: the property 'colour' has no effect" in page.text(".warnings[open]")


@pytest.mark.parametrize(
    ("field", "content", "complaint"),
    [
        ("text", f"{SMALL}    resources: {{max: {{memory: 10Gb}}}}", "line 5, root.etl"),
        ("text", "", "empty"),
        ("text", "#" * (MAX_BYTES + 1), "larger than 4 MiB"),
        ("upload", "", "empty"),
        ("upload", "#" * (MAX_BYTES + 1), "larger than 4 MiB"),
    ],
    ids=["bad-amount", "empty-text", "large-text", "empty-upload", "large-upload"],
)
def test_a_bad_file_changes_nothing(visit, field, content, complaint):
    page = visit("file").save({field: upload(content.encode()) if field == "upload" else content})

    assert complaint in page.errors[field]
    assert revisions.current().number == 1


def test_an_upload_does_not_silently_win_over_edited_text(visit):
    page = visit("file").save(upload=upload(SMALL.encode()), text=f"# Mine\n{SMALL}")

    assert "not both" in page.errors[None]


def test_a_file_does_not_overwrite_any_newer_edit(visit):
    page = visit("file")
    visit("policy").save(node_sort="fair")

    assert "changed after you opened it" in page.save(text=SMALL).text()
    assert revisions.current().number == 2
