"""What `berthline demo` adds to the site: a link that signs its visitor in, and a past."""

import secrets

SECRET = secrets.token_urlsafe(24)
LINK = f"/demo/{SECRET}/"


def context(request: object) -> dict[str, bool]:
    """Has the pages of history say that theirs is made up."""
    return {"simulated": True}
