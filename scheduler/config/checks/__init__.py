"""The checks of a whole configuration, which run after each of its values has been read."""

from collections.abc import Callable, Collection, Iterator

from msgspec.structs import replace

from scheduler.config.checks import effects, limits, quotas, targets
from scheduler.config.checks.level import Level, levels
from scheduler.config.problems import Problem
from scheduler.core.api.config import Config

_QUEUE_RULES: tuple[Callable[[Level], Iterator[Problem]], ...] = (
    quotas.root_has_no_amounts,
    quotas.guarantee_fits_max,
    quotas.max_fits_ancestors,
    quotas.children_can_be_guaranteed,
    quotas.applications_fit_parent,
    limits.each_names_someone,
    limits.each_caps_something,
    limits.names_are_valid_and_unique,
    limits.wildcards_come_last,
    limits.each_fits_its_queue,
    limits.each_fits_limits_above,
)


def errors(config: Config, declared_parents: Collection[str]) -> Iterator[Problem]:
    for level in levels(config.root):
        for rule in _QUEUE_RULES:
            yield from (replace(problem, queue=level.path) for problem in rule(level))
    yield from targets.rules_lead_somewhere(config, declared_parents)


def warnings(config: Config) -> Iterator[Problem]:
    yield from effects.someone_may_submit(config)
    yield from effects.templates_are_on_parents(config)
    yield from effects.plain_guarantees_cover_flavors(config)
    yield from effects.quota_preemption_is_on(config)
    yield from effects.fair_share_orders_something(config)
    yield from targets.rules_can_match(config)
