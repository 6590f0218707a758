"""Forms in which times are typed in the reader's own time zone."""

from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone


class Zone(forms.CharField):
    """The page offers UTC, and its script adds the browser's own zone."""

    widget = forms.Select(choices=[("UTC", "UTC")])

    def clean(self, value: str | None) -> ZoneInfo:
        try:
            return ZoneInfo(super().clean(value))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValidationError("This server does not know that zone. Choose UTC.") from None


class LocalTime(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"})


class ZonedForm(forms.Form):
    """A subclass declares a `Zone` named `zone`, where it wants that to appear."""

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        if (zone := self["zone"].data) and zone != "UTC":
            self.fields["zone"].widget.choices = [(zone, zone), ("UTC", "UTC")]

    def full_clean(self) -> None:
        """A time is read in the chosen zone, and refused if its clocks skip or repeat it."""
        try:
            zone = self.fields["zone"].clean(self["zone"].data)
        except ValidationError:
            zone = UTC
        with timezone.override(zone):
            super().full_clean()
