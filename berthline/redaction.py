"""Blots secrets out of what a role writes.

Our own messages name none. This is for those of libraries, which quote whatever they were given.
"""

import re

_MASK = "***"
_SHORTEST = 8  # A shorter secret would be guessed from the ordinary words that it blots out.
_BY_SHAPE = re.compile(
    r"""
      (?<=://) [^\s/]+ (?=@)                            # A URL's user and password.
    | (?<=[?&]code=) [^\s&'"]+                          # A sign-on code.
    | (?<=Bearer\ ) [^\s'"]{16,}
    | \bberthline_ [\w-]{43} (?![\w-])                  # An API token.
    | (?<![\w-]) eyJ [\w-]+ \. [\w-]+ \. [\w-]*         # A JWT, such as a service account's.
    | LS0tLS1CRUdJT [\w+/=]+                            # PEM in base64, as a kubeconfig holds it.
    | -----BEGIN\ [A-Z ]*PRIVATE\ KEY----- [\w\s+/=\\]+
    """,
    re.VERBOSE,
)

_known: list[str] = []


def hide(*secrets: str) -> None:
    _known.extend(secret for secret in secrets if len(secret) >= _SHORTEST)
    _known.sort(key=len, reverse=True)  # One may hold another.


def redacted(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, _MASK)
    return _BY_SHAPE.sub(_MASK, text)
