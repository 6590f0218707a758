"""The admin's pages for who may come in: users and their tokens."""

from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.forms import ModelForm, ValidationError
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from api import tokens
from api.access import is_administrator
from api.models import Token

# Groups, permissions and staff status grant nothing here, so no page offers them.
admin.site.unregister([Group, User])


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin[User]):
    list_display = ("username", "administrator", "is_active", "last_login")
    list_filter = ()
    search_fields = ("username",)
    fieldsets = [(None, {"fields": ("username", "password", "is_active", "is_superuser")})]
    add_fieldsets = [(None, {"fields": ("username", "usable_password", "password1", "password2")})]

    def get_form(self, *args: Any, **kwargs: Any) -> type[ModelForm[User]]:
        return super().get_form(
            *args,
            labels={"is_superuser": "Administrator"},
            help_texts={"is_superuser": "May change everything. Any other user may only read."},
            **kwargs,
        )

    @admin.display(boolean=True)
    def administrator(self, user: User) -> bool:
        return is_administrator(user)


class TokenForm(ModelForm[Token]):
    def clean_expires(self) -> datetime | None:
        expires: datetime | None = self.cleaned_data["expires"]
        if expires and expires <= timezone.now():
            raise ValidationError("Give a time in the future, in UTC.")
        return expires


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """A token is made, shown once and deleted. It is never changed."""

    list_display = ("name", "user", "created", "expires", "provisioned")
    list_select_related = ("user",)
    form = TokenForm
    fields = ("name", "user", "expires")
    ordering = ("-created",)
    search_fields = ("name", "user__username")

    def has_add_permission(self, request: HttpRequest) -> bool:
        # Whoever can make a token for any user can act as any user.
        return is_administrator(request.user)

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, str | list[str]]:
        return {"user": str(request.user.pk), **super().get_changeform_initial_data(request)}

    def save_model(
        self, request: HttpRequest, obj: Token, form: ModelForm[Token], change: bool
    ) -> None:
        obj.secret = tokens.new_secret()
        obj.digest = tokens.digest(obj.secret)
        obj.save()

    def response_add(
        self, request: HttpRequest, obj: Token, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page, because a message would leave the secret in a cookie or in the session table.
        context = {**self.admin_site.each_context(request), "title": "Your new token", "token": obj}
        return TemplateResponse(request, "admin/api/token/created.html", context)
