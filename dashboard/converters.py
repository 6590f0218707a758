"""Names in URLs. Users choose them, so none may break a link."""

from urllib.parse import quote, unquote

from django.urls.converters import StringConverter


class NameConverter(StringConverter):
    """Any text. It is quoted twice, since servers undo one round before they match a route."""

    def to_python(self, value: str) -> str:
        if "\0" in (name := unquote(value)):
            raise ValueError("PostgreSQL cannot look up a NUL")
        return name

    def to_url(self, value: str) -> str:
        # A browser takes these two for steps along the path.
        return value.replace(".", "%2E") if value in (".", "..") else quote(value, safe=":@")
