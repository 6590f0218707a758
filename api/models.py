from django.conf import settings
from django.db import models
from django.utils import timezone


class Token(models.Model):
    """A bearer token. Its secret is shown once and never stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, help_text="What it is for.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    provisioned = models.BooleanField(
        default=False, editable=False, help_text="It comes from BERTHLINE_ADMIN_TOKEN."
    )
    created = models.DateTimeField(default=timezone.now, editable=False)
    expires = models.DateTimeField(null=True, blank=True, help_text="Leave empty for never.")

    secret = ""  # Set only on the instance that has just been made.

    def __str__(self) -> str:
        return self.name
