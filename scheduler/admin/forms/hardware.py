"""The form for what the configuration says about nodes: flavors, topology and devices."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from django import forms
from django.forms.formsets import ORDERING_FIELD_NAME
from django.template.defaultfilters import pluralize
from django.utils.functional import cached_property
from msgspec.structs import asdict, replace

from scheduler.admin import node_labels
from scheduler.admin.forms.base import EditForm, ErrorTarget, Posted, PreservingForm, TableFormSet
from scheduler.admin.forms.fields import LabelsField, NamesField, text_input
from scheduler.admin.node_labels import LabelledNode, Model, TopologyLevel
from scheduler.config import Problem
from scheduler.config.changes import selector_text
from scheduler.config.problems import join_names
from scheduler.core.api.config import Config, DeviceResource, Flavor
from scheduler.services.revisions import Revision

_NAMED_NODES = 3


class FlavorRow(PreservingForm):
    name = forms.CharField(widget=text_input("h100"))
    node_labels = LabelsField(placeholder="As in nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3")

    def __init__(self, matches: Mapping[str, Sequence[LabelledNode]], **options: Any) -> None:
        super().__init__(**options)
        self.matches = matches

    @property
    def notes(self) -> Mapping[str, str]:
        """Read-only columns, by heading."""
        name = self.initial.get("name")
        return {"Nodes now": _listed(self.matches[name]) if name else ""}


class DeviceRow(PreservingForm):
    device_class = forms.CharField(label="DeviceClass", widget=text_input("gpu.example.com"))
    resource = forms.CharField(label="Charged as", widget=text_input("example.com/gpu"))


Row = TypeVar("Row", bound=PreservingForm)


class OrderedRows(TableFormSet[Row]):
    """A table in which the first match wins, so its rows can be renumbered."""

    @classmethod
    def get_ordering_widget(cls) -> forms.Widget:  # type: ignore[override]
        return text_input("Last", inputmode="numeric")

    @cached_property
    def kept(self) -> list[Row]:
        def position(row: Row) -> tuple[float, float]:
            # A row that is given another's number takes that place, whichever way it moves.
            order = row.cleaned_data.get(ORDERING_FIELD_NAME)
            before = row[ORDERING_FIELD_NAME].initial or math.inf
            return (math.inf, 0) if order is None else (order, -before)

        return sorted(self.ordered_forms, key=position)

    def add_fields(self, form: Row, index: int | None) -> None:
        super().add_fields(form, index)
        form.order_fields([ORDERING_FIELD_NAME])


class FlavorRows(OrderedRows[FlavorRow]):
    add_text = "Add a flavor"


class DeviceRows(OrderedRows[DeviceRow]):
    add_text = "Add a device class"


_TABLE_OPTIONS: dict[str, Any] = {"extra": 0, "can_order": True, "can_delete": True}
FlavorTable = cast(type[FlavorRows], forms.formset_factory(FlavorRow, FlavorRows, **_TABLE_OPTIONS))
DeviceTable = cast(type[DeviceRows], forms.formset_factory(DeviceRow, DeviceRows, **_TABLE_OPTIONS))


class HardwareForm(EditForm):
    models = forms.MultipleChoiceField(
        label="Declare models",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="These are on nodes that no declared flavor matches. Each is added last.",
    )
    topology = NamesField(
        "Levels",
        "topology.kubernetes.io/zone, example.com/rack",
        "Node labels, widest first, separated by commas.",
    )

    layout = {"models": ["models"], "topology": ["topology"]}

    def __init__(self, base: Revision, data: Posted) -> None:
        super().__init__(base, data)
        config = base.config
        self.nodes = node_labels.stored_nodes()
        matches = node_labels.by_flavor(self.nodes, config.flavors)
        self.suggested = {
            selector_text(model.flavor): model for model in node_labels.models_of(matches[""])
        }
        cast(forms.MultipleChoiceField, self.fields["models"]).choices = [
            (selector, f"{model.flavor.name}: {_counted(model.nodes)} with {selector}")
            for selector, model in self.suggested.items()
        ]
        self.initial["topology"] = config.topology
        self.flavors = FlavorTable(
            data,
            prefix="flavors",
            initial=list(map(asdict, config.flavors)),
            form_kwargs={"matches": matches},
        )
        self.devices = DeviceTable(
            data, prefix="devices", initial=list(map(asdict, config.devices))
        )
        self.parts += [self.flavors, self.devices]

    def edited_part(self, config: Config) -> object:
        return config.flavors, config.topology, config.devices

    def apply(self, config: Config) -> Config:
        typed = (row.cleaned_data for row in self.flavors.kept)
        ticked = (self.suggested[selector].flavor for selector in self.cleaned_data["models"])
        devices = (row.cleaned_data for row in self.devices.kept)
        return replace(
            config,
            flavors=(*(Flavor(row["name"], row["node_labels"]) for row in typed), *ticked),
            topology=self.cleaned_data["topology"],
            devices=tuple(DeviceResource(row["device_class"], row["resource"]) for row in devices),
        )

    def add_problem(self, problem: Problem) -> None:
        if problem.queue:  # A quota names a flavor that this form removes or renames.
            advice = "Keep that flavor, or first remove it from that queue"
            problem = replace(problem, suggestion=advice)
        super().add_problem(problem)

    def locate(self, problem: Problem) -> ErrorTarget:
        field, _, rest = problem.field.partition(".")
        index, _, inner = rest.partition(".")
        tables: dict[str, Sequence[PreservingForm]] = {
            "flavors": self.flavors.kept,
            "devices": self.devices.kept,
        }
        if field not in tables or not index.isdigit():
            return self.error_target(field)
        if int(index) >= len(tables[field]):
            return self, "models"
        return tables[field][int(index)].error_target(inner)

    @property
    def saved_levels(self) -> list[TopologyLevel]:
        return node_labels.topology_levels(self.nodes, self.base.config.topology)

    @cached_property
    def _edited(self) -> Config:
        return self.apply(self.base.config)

    @cached_property
    def _edited_by_flavor(self) -> dict[str, list[LabelledNode]]:
        flavors = self._edited.flavors
        return node_labels.by_flavor(self.nodes, flavors) if flavors else {"": []}

    @property
    def edited_matches(self) -> dict[str, str]:
        """The nodes that each flavor would have, and under "" the rest. The form must be valid."""
        matches = self._edited_by_flavor
        return {name: _listed(nodes) for name, nodes in matches.items() if name or nodes}

    @property
    def models_left_out(self) -> list[Model]:
        """The models that would no longer be counted by flavor. The form must be valid."""
        return node_labels.models_of(self._edited_by_flavor[""])

    @property
    def edited_levels(self) -> list[TopologyLevel]:
        return node_labels.topology_levels(self.nodes, self._edited.topology)


def _counted(nodes: int) -> str:
    return f"{nodes:,} node{pluralize(nodes)}"


def _listed(nodes: Sequence[LabelledNode]) -> str:
    names = join_names((node.name for node in nodes), _NAMED_NODES)
    return f"{_counted(len(nodes))} ({names})" if nodes else "No node"
