"""Django's sessions in the database."""

from django.contrib.sessions.backends import db


class SessionStore(db.SessionStore):
    def __init__(self, session_key: str | None = None) -> None:
        # A quoted cookie can spell a NUL, which PostgreSQL refuses to look for.
        super().__init__(None if "\0" in (session_key or "") else session_key)
