"""The admin's pages for who may come in: users, their roles and their tokens."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.widgets import AdminSplitDateTime
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import DateTimeField, QuerySet
from django.forms import ModelForm, Select, TextInput
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from api import tokens
from api.access import is_administrator
from api.models import Role, Token
from scheduler.core.config import ROOT

# Groups, permissions and staff status grant nothing here, so no page offers them.
admin.site.unregister([Group, User])


class RoleForm(ModelForm[Role]):
    class Meta:
        # A column's heading labels no field for a screen reader.
        widgets = {
            "kind": Select({"aria-label": "Kind"}),
            "queue": TextInput({"aria-label": "Queue"}),
        }


class RoleInline(admin.TabularInline[Role, User]):
    model = Role
    form = RoleForm
    extra = 0


class FirstRoleForm(RoleForm):
    """Offers viewer of root. With its queue emptied, the row is left out."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "initial": {"queue": ROOT}})

    def has_changed(self) -> bool:
        return bool(self["queue"].data)  # Django would skip a row that is left as offered.


class FirstRoleInline(RoleInline):
    form = FirstRoleForm
    extra = 1
    can_delete = False


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin[User]):
    list_display = ("username", "administrator", "roles_held", "is_active", "last_login")
    list_filter = ()
    search_fields = ("username",)
    fieldsets = [(None, {"fields": ("username", "password", "is_active", "is_superuser")})]
    add_fieldsets = [(None, {"fields": ("username", "usable_password", "password1", "password2")})]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("roles")

    def get_inlines(self, request: HttpRequest, obj: User | None) -> list[Any]:
        return [RoleInline if obj else FirstRoleInline]

    def get_form(self, *args: Any, **kwargs: Any) -> type[ModelForm[User]]:
        return super().get_form(
            *args,
            labels={"is_superuser": "Administrator"},
            help_texts={"is_superuser": "May see and change everything, and needs no role."},
            **kwargs,
        )

    @admin.display(boolean=True)
    def administrator(self, user: User) -> bool:
        return is_administrator(user)

    @admin.display(description="Roles")
    def roles_held(self, user: User) -> str:
        return ", ".join(sorted(map(str, user.roles.all())))


class LabelledDateTime(AdminSplitDateTime):
    def __init__(self) -> None:
        super().__init__()
        for widget, label in zip(self.widgets, ("Date", "Time"), strict=True):
            widget.attrs["aria-label"] = label


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """A token is made, shown once and deleted. It is never changed."""

    list_display = ("name", "user", "read_only", "created", "expires", "provisioned")
    list_select_related = ("user",)
    fields = ("name", "user", "read_only", "expires")
    formfield_overrides = {DateTimeField: {"widget": LabelledDateTime}}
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
        tokens.issue(obj)

    def response_add(
        self, request: HttpRequest, obj: Token, post_url_continue: str | None = None
    ) -> HttpResponse:
        # A page, because a message would leave the secret in a cookie or in the session table.
        context = {**self.admin_site.each_context(request), "title": "Your new token", "token": obj}
        return TemplateResponse(request, "admin/api/token/created.html", context)
