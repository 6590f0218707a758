"""A pod or a Job to try under a configuration that is not saved. The API takes the same fields."""

import json
from itertools import islice
from typing import Any

import msgspec
import yaml
from django import forms

from scheduler.admin.forms.base import PreservingForm
from scheduler.admin.forms.fields import AmountsField, NamesField, as_field_error, text_input
from scheduler.cluster import names
from scheduler.cluster.decode.sample import MAX_SAMPLE_PODS, sample_objects
from scheduler.config import nodes
from scheduler.core.api.objects.pod import ANONYMOUS
from scheduler.core.api.quantity import to_text

MAX_MANIFEST_LENGTH = 32_000
# PyYAML raises these for a scalar that does not match its tag or is too large for it.
_BAD_SCALAR = (AttributeError, LookupError, OverflowError)


class ManifestField(forms.CharField):
    """YAML or JSON in, JSON out."""

    def clean(self, value: object) -> str:
        if not (text := super().clean(value)):
            return ""
        with as_field_error():
            nodes.parse(text)  # Refuses the nesting and aliases that would exhaust the loader.
        try:
            manifest = yaml.load(text, yaml.CSafeLoader)
            if not isinstance(manifest, dict):
                raise forms.ValidationError("Give the manifest of one Pod or Job.")
            encoded = msgspec.json.encode(manifest).decode()
            # A Job's pods are alike, so the first shows whether all can be read.
            list(islice(sample_objects(encoded), 2))
        except (yaml.YAMLError, TypeError, ValueError, *_BAD_SCALAR) as error:
            raise forms.ValidationError(f"This cannot be the sample: {error}") from None
        return encoded


def _name(label: str, placeholder: str, help_text: str) -> forms.CharField:
    widget = text_input(placeholder)
    return forms.CharField(
        label=label, required=False, max_length=253, widget=widget, help_text=help_text
    )


class SampleForm(PreservingForm):
    sample_namespace = _name("Runs in", "default", "The sample pod's namespace.")
    sample_queue = _name("Asks for", "No queue", "The queue that it names.")
    sample_user = _name("Runs as", ANONYMOUS, "Its user.")
    sample_groups = NamesField("Member of", help_text="That user's groups, with commas.")
    sample_requests = AmountsField("Requests", "Nothing", "As in cpu=8, memory=32Gi.")
    sample = ManifestField(
        label="Or a manifest",
        required=False,
        strip=False,
        max_length=MAX_MANIFEST_LENGTH,
        widget=forms.Textarea({"rows": 8, "spellcheck": "false", "wrap": "off"}),
        help_text=(
            f"A Pod, or a Job of up to {MAX_SAMPLE_PODS:,} pods at once, in YAML or JSON,"
            " in place of the other sample fields."
        ),
    )

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("sample") and self.changed_data != ["sample"]:
            self.add_error("sample", "Give a manifest or the other sample fields, but not both.")
        return self.cleaned_data

    def manifest(self) -> str | None:
        """As JSON, or None if nothing is filled in."""
        given = self.cleaned_data
        if given["sample"] or not self.has_changed():
            return given["sample"] or None
        who = {"user": given["sample_user"] or ANONYMOUS, "groups": given["sample_groups"]}
        requests = {name: to_text(name, n) for name, n in given["sample_requests"].items()}
        metadata = {
            "namespace": given["sample_namespace"],
            "labels": {names.QUEUE: given["sample_queue"]},
            "annotations": {names.USER_INFO: json.dumps(who)},
        }
        containers = [{"name": "main", "resources": {"requests": requests}}]
        return json.dumps({"metadata": metadata, "spec": {"containers": containers}})
