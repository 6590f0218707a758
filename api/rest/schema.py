"""Adds error responses to the OpenAPI document, based on each operation's inputs."""

from http import HTTPStatus
from typing import Any

from drf_spectacular import openapi
from drf_spectacular.plumbing import ComponentRegistry, ResolvedComponent

_SENTENCES = {"type": "array", "items": {"type": "string"}}
_FAILURE = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
# A part of a field, such as a budget's hours, can itself be a map.
_OF_A_PART = {"oneOf": [_SENTENCES, {"type": "object", "additionalProperties": _SENTENCES}]}
_FIELD_ERRORS = {
    "type": "object",
    "description": "Error messages by field or parameter. For a map or an object, they are by key.",
    "minProperties": 1,
    "properties": {"detail": {"oneOf": [{"type": "string"}, _SENTENCES]}},
    "additionalProperties": {
        "oneOf": [_SENTENCES, {"type": "object", "additionalProperties": _OF_A_PART}]
    },
}

_COMMON_FAILURES = {
    400: "Bad input.",
    401: "No valid token or login.",
    403: "The caller's roles or token do not allow this.",
    404: "There is no such thing, among those that the caller may see.",
    406: "`Accept` allows no type that this route gives.",
    429: "Too many requests. `Retry-After` gives the seconds to wait.",
    503: "The database is unreachable or refuses writes, or no scheduler answered.",
}
_IF_MATCH_FAILURES = {412: "`If-Match` is not the newest revision."}
_BODY_FAILURES = {413: "The body is too large.", 415: "The body is of another type."}


class AutoSchema(openapi.AutoSchema):
    """A view adds failures of its own as `failures`: descriptions by method, then by status."""

    def get_operation(
        self, path: str, path_regex: str, path_prefix: str, method: str, registry: ComponentRegistry
    ) -> dict[str, Any] | None:
        operation = super().get_operation(path, path_regex, path_prefix, method, registry)
        if operation:
            failures = _COMMON_FAILURES | getattr(self.view, "failures", {}).get(method, {})
            if any(each["name"] == "If-Match" for each in operation.get("parameters", ())):
                failures |= _IF_MATCH_FAILURES
            if "requestBody" in operation:
                failures |= _BODY_FAILURES
            for status, description in sorted(failures.items()):
                content = {"application/json": {"schema": self._body_of(status)}}
                operation["responses"][str(status)] = {
                    "description": description,
                    "content": content,
                }
        return operation

    def _body_of(self, status: int) -> dict[str, Any]:
        bad_input = status == HTTPStatus.BAD_REQUEST
        name, schema = ("FieldErrors", _FIELD_ERRORS) if bad_input else ("Failure", _FAILURE)
        component = ResolvedComponent(  # type: ignore[no-untyped-call]
            name, ResolvedComponent.SCHEMA, schema, name
        )
        self.registry.register_on_missing(component)
        return component.ref
