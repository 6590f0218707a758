"""Single sign-on by OpenID Connect: from a provider's word to a user and their roles."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import DjangoOAuth2App, OAuth
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from requests import RequestException

from api.models import Identity, Role

Claims = Mapping[str, object]

TIMEOUT_SECONDS = 10
# `berthline admin-password` makes an administrator of whichever account has this name.
RESERVED_NAME = "admin"

log = logging.getLogger(__name__)


class SignOnError(Exception):
    """Why someone was not signed in, in a sentence for them."""


def begin(request: HttpRequest, callback: str) -> HttpResponse:
    """A redirect to the provider, which will send the browser on to `callback`."""
    with _provider() as provider:
        return provider.authorize_redirect(request, callback)


def finish(request: HttpRequest) -> User:
    """The user for whom the provider vouches in this callback, with their roles up to date."""
    claims = _verified_claims(request)
    with transaction.atomic():
        user = _known_user(claims) or _new_user(claims)
        if not user.is_active:
            raise SignOnError("Your account has been disabled. Ask an administrator.")
        if settings.OIDC_ROLES:
            _follow_groups(user, claims.get(settings.OIDC_GROUPS_CLAIM))
    return user


@cache
def _client(issuer: str, client_id: str, secret: str, scopes: str) -> DjangoOAuth2App:
    """Kept, because it remembers the provider's endpoints and keys."""
    client: DjangoOAuth2App = OAuth().register(
        "provider",
        client_id=client_id,
        client_secret=secret or None,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": f"openid {scopes}",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    return client


@contextmanager
def _provider() -> Iterator[DjangoOAuth2App]:
    try:
        yield _client(
            settings.OIDC_ISSUER,
            settings.OIDC_CLIENT_ID,
            settings.OIDC_CLIENT_SECRET,
            settings.OIDC_SCOPES,
        )
    except RequestException as error:
        log.warning("The OpenID provider gave no usable answer: %r", error)
        raise SignOnError("The sign-on provider is not answering. Try again later.") from error
    except AuthlibBaseError as error:
        # A callback's error is anyone's to write, so it goes to the log and not to the page.
        log.warning("A single sign-on failed: %.300r", error)
        raise SignOnError("Single sign-on failed. Try again; the server's log says why.") from error


def _verified_claims(request: HttpRequest) -> Claims:
    with _provider() as provider:
        audience = {"aud": {"essential": True, "value": settings.OIDC_CLIENT_ID}}
        token = provider.authorize_access_token(request, claims_options=audience)
        if "id_token" not in token:
            raise SignOnError("The sign-on provider sent no ID token.")
        claims = dict(token["userinfo"])
        # Some providers keep the ID token small, and tell the rest only when asked.
        is_whole = {settings.OIDC_USERNAME_CLAIM, settings.OIDC_GROUPS_CLAIM} <= claims.keys()
        if not is_whole and "userinfo_endpoint" in provider.server_metadata:
            return {**provider.userinfo(token=token), **claims}
        return claims


def _known_user(claims: Claims) -> User | None:
    same = User.objects.filter(identity__issuer=claims["iss"], identity__subject=claims["sub"])
    return same.select_for_update().first()


def _new_user(claims: Claims) -> User:
    claim = settings.OIDC_USERNAME_CLAIM
    if not isinstance(name := claims.get(claim), str):
        raise SignOnError(
            f"The sign-on provider sent no {claim} claim, from which to take your name."
        )
    user = User(username=User.normalize_username(name))
    user.set_unusable_password()
    try:
        user.clean_fields()
    except ValidationError as error:
        raise SignOnError(f"Your {claim} cannot be a name here. {error.messages[0]}") from None
    taken = SignOnError(
        f"Another account is named {name}. Ask an administrator to rename that one."
    )
    if user.username == RESERVED_NAME:
        raise SignOnError(f"The name {RESERVED_NAME} is kept for the local administrator.")
    if User.objects.filter(username__iexact=user.username).exists():
        raise taken
    try:
        user.save()
        Identity.objects.create(user=user, issuer=str(claims["iss"]), subject=str(claims["sub"]))
    except IntegrityError:
        raise taken from None
    return user


def _follow_groups(user: User, claimed: object) -> None:
    groups = claimed if isinstance(claimed, list) else [claimed]
    held = {
        role for group, roles in settings.OIDC_ROLES.items() if group in groups for role in roles
    }
    user.is_superuser = "administrator" in held
    user.save(update_fields=["is_superuser"])
    user.roles.all().delete()
    pairs = (role.split(":") for role in held - {"administrator"})
    Role.objects.bulk_create(Role(user=user, kind=kind, queue=queue) for kind, queue in pairs)
