"""Replacing the whole configuration with a queue file: uploaded, pasted, or an earlier one."""

from typing import Any

from django import forms
from django.utils.functional import cached_property

from scheduler import revisions
from scheduler.admin.forms.base import Posted, RevisionForm
from scheduler.config import MAX_BYTES, Problem, nodes
from scheduler.models import ConfigRevision
from scheduler.revisions import Proposal, Revision
from scheduler.rights import Rights


class FileForm(RevisionForm):
    upload = forms.FileField(
        required=False,
        allow_empty_file=True,
        help_text="A queues.yaml, or a ConfigMap or Helm values that hold one.",
    )
    text = forms.CharField(
        label="Or edit and paste",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 28, "spellcheck": "false", "wrap": "off"}),
    )

    layout = {"file": ["upload", "text"]}

    def __init__(self, base: Revision, data: Posted, files: Any) -> None:
        super().__init__(base, data, files)
        self.fields["text"].initial = base.text
        self.source: str | None = None

    def clean(self) -> dict[str, Any]:
        upload, text = self.cleaned_data.get("upload"), self.cleaned_data.get("text", "")
        edited = text.splitlines() != self.base.text.splitlines()  # Browsers send CRLF.
        if upload is not None and edited and text.strip():
            raise forms.ValidationError("Upload a file or change the text, but not both.")
        self.source = "upload" if upload is not None else "text" if edited else None
        return self.cleaned_data

    @cached_property
    def content(self) -> bytes:
        given = self.cleaned_data[self.source or "text"]
        # One byte over is enough for the validator to refuse a file as too large.
        return given.encode() if isinstance(given, str) else bytes(given.read(MAX_BYTES + 1))

    def propose(self, rights: Rights) -> tuple[Proposal, int]:
        proposal = revisions.replacing(self.content) if self.source else lambda _: None
        return proposal, self.base.number

    def keep_upload(self) -> None:
        """Show a valid upload as the text, since a browser forgets the file with the page."""
        if self.source == "upload":
            self.data = {**dict(self.data.items()), "text": nodes.decode(self.content)}

    def add_problem(self, problem: Problem) -> None:
        self.add_error(self.source, str(problem))


class RestoreForm(RevisionForm):
    def __init__(self, base: Revision, data: Posted, earlier: ConfigRevision) -> None:
        super().__init__(base, data)
        self.earlier = earlier

    def clean_reason(self) -> str:
        return str(self.cleaned_data["reason"] or f"Restored revision {self.earlier.number}")

    def propose(self, rights: Rights) -> tuple[Proposal, int]:
        return revisions.restoring(self.earlier), self.base.number

    def add_problem(self, problem: Problem) -> None:
        self.add_error(None, str(problem))
