"""The list of placement rules, and the pages that add, edit and remove one."""

from django.http import Http404
from django.urls import reverse_lazy
from django.utils.functional import cached_property

from scheduler.admin.forms.rules import MoveRuleForm, RemoveRuleForm, RuleForm, chain
from scheduler.admin.pages import FormPage, Page
from scheduler.core.config import Rule

RULES = reverse_lazy("admin:rules")


class RuleList(FormPage[MoveRuleForm]):
    template_name = "admin/scheduler/rule_list.html"
    title = "Placement rules"

    def chains(self) -> list[list[Rule]]:
        return [chain(rule) for rule in self.base.config.rules]

    def build_form(self) -> MoveRuleForm:
        return MoveRuleForm(self.base, self.posted)

    def outcome(self, form: MoveRuleForm) -> str:
        lifted = form.cleaned_data["lift"]
        return f"swapped rules {lifted - 1} and {lifted}."


class AddRule(FormPage[RuleForm]):
    template_name = "admin/scheduler/rule_form.html"
    title = "Add a placement rule"
    success_url = RULES

    def build_form(self) -> RuleForm:
        return RuleForm(self.base, self.posted, None)

    def outcome(self, form: RuleForm) -> str:
        return f"added rule {form.cleaned_data['position']}."


class OneRule(Page):
    @cached_property
    def position(self) -> int:
        position: int = self.kwargs["position"]
        if not 1 <= position <= len(self.base.config.rules):
            raise Http404(f"There is no rule {position}.")
        return position


class ChangeRule(OneRule, FormPage[RuleForm]):
    template_name = "admin/scheduler/rule_form.html"
    success_url = RULES

    def get_title(self) -> str:
        return f"Placement rule {self.position}"

    def build_form(self) -> RuleForm:
        return RuleForm(self.base, self.posted, self.position)

    def outcome(self, form: RuleForm) -> str:
        return f"changed rule {form.cleaned_data['position']}."


class RemoveRule(OneRule, FormPage[RemoveRuleForm]):
    template_name = "admin/scheduler/rule_remove.html"
    previews_at_once = True
    success_url = RULES

    def get_title(self) -> str:
        return f"Remove placement rule {self.position}"

    def links(self) -> list[Rule]:
        return chain(self.base.config.rules[self.position - 1])

    def build_form(self) -> RemoveRuleForm:
        return RemoveRuleForm(self.base, self.posted, self.position)

    def outcome(self, form: RemoveRuleForm) -> str:
        return f"removed rule {self.position}."
