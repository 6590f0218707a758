"""What `berthline demo` adds to the site: a link that signs its visitor in."""

import secrets

SECRET = secrets.token_urlsafe(24)
LINK = f"/demo/{SECRET}/"
