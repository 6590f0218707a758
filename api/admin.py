from django.contrib import admin
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from api import tokens
from api.access import is_administrator
from api.models import Token


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """A token is made, shown once and deleted. It is never changed."""

    list_display = ("name", "user", "created", "expires", "provisioned")
    list_select_related = ("user",)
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
