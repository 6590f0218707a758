"""Replacing the whole configuration with a queue file, uploaded or pasted."""

from typing import Any

from django import forms

from scheduler import revisions
from scheduler.admin.forms.base import Posted, RevisionForm
from scheduler.config import MAX_BYTES, Problem
from scheduler.revisions import Revision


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

    def save(self, author: str) -> Revision | None:
        if not self.source:
            return None
        given = self.cleaned_data[self.source]
        # One byte over is enough for the validator to refuse a file as too large.
        data = given.encode() if isinstance(given, str) else given.read(MAX_BYTES + 1)
        saved = revisions.submit(data, author, self.cleaned_data["reason"], self.base.number)
        return None if saved.number == self.base.number else saved

    def add_problem(self, problem: Problem) -> None:
        self.add_error(self.source, str(problem))
