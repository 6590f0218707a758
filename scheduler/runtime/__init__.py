"""Runs the engine inside a Celery worker and tells the dashboards what it changed."""
