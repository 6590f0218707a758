"""The Celery application."""

from celery import Celery

app = Celery("berthline")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Pool threads would otherwise run tasks under a fallback application.
app.set_default()
