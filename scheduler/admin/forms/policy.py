"""The form for cluster-wide settings: the node sort policy and the preemption switches."""

from django import forms
from msgspec.structs import replace

from scheduler.admin.forms.base import EditForm, ErrorTarget, Posted
from scheduler.admin.forms.resources import cluster_resources, weight_rows
from scheduler.config import ConfigError, Problem
from scheduler.config.node_sort import DEFAULT_POLICY, policy_name
from scheduler.core.api.config import Config, NodeSort
from scheduler.core.api.properties import QUOTA_PREEMPTION_DELAY
from scheduler.services.revisions import Revision


class PolicyForm(EditForm):
    node_sort = forms.ChoiceField(
        label="Policy",
        choices=[
            (DEFAULT_POLICY, "default: pack accelerators, and spread other pods"),
            ("fair", "fair: the emptiest node first"),
            ("binpacking", "binpacking: the fullest node first"),
        ],
    )
    preemption = forms.BooleanField(
        required=False, help_text="Evict pods so that a queue gets its guarantee."
    )
    quota_preemption = forms.BooleanField(
        required=False,
        help_text=f"Evict pods of a queue above its max, if it sets {QUOTA_PREEMPTION_DELAY.key}.",
    )

    layout = {"nodes": ["node_sort"], "preemption": ["preemption", "quota_preemption"]}

    def __init__(self, base: Revision, data: Posted) -> None:
        super().__init__(base, data)
        config = base.config
        self.initial.update(
            node_sort=policy_name(config.node_sort),
            preemption=config.preemption,
            quota_preemption=config.quota_preemption,
        )
        self.saved_weights = config.node_sort.weights if config.node_sort else {}
        self.weights = weight_rows(data, self.saved_weights, cluster_resources())
        self.parts.append(self.weights)

    def edited_part(self, config: Config) -> object:
        return config.node_sort, config.preemption, config.quota_preemption

    def apply(self, config: Config) -> Config:
        values = self.cleaned_data
        return replace(
            config,
            node_sort=self._node_sort(),
            preemption=values["preemption"],
            quota_preemption=values["quota_preemption"],
        )

    def _node_sort(self) -> NodeSort | None:
        policy, weights = self.cleaned_data["node_sort"], self.weights.column("weight")
        if policy != DEFAULT_POLICY:
            return NodeSort(policy == "binpacking", weights or NodeSort().weights)
        # Weights that were left untouched go with the policy that they belonged to.
        if weights and weights != self.saved_weights:
            advice = "Choose fair or binpacking, or clear the weights"
            raise ConfigError(
                Problem("the default policy takes no weights", advice, field="node_sort")
            )
        return None

    def locate(self, problem: Problem) -> ErrorTarget:
        resource = problem.field.removeprefix("node_sort.weights.")
        return self.weights.error_target("weight", resource) or self.error_target(problem.field)
