"""`berthline config`, and its `validate`, which needs no database, cluster or server."""

from collections.abc import Iterator

import click

from berthline.cli.remote.config import apply, diff, get
from scheduler.config import MAX_BYTES, ConfigError, read
from scheduler.config.changes import selector_text
from scheduler.config.node_sort import policy_name
from scheduler.core.api.budget import show_hours
from scheduler.core.api.config import Config, LimitSpec, QueueSpec, Quota, Rule
from scheduler.core.api.quantity import show_all


@click.group(commands=[get, diff, apply])
def config() -> None:
    """Work with queue files."""


@config.command()
@click.argument("file", type=click.Path(allow_dash=True, readable=False))
def validate(file: str) -> None:
    """Check a queue file, and print its tree or its errors.

    FILE may also be a ConfigMap, Helm values or a manifest that holds one, or - for standard
    input. Exits 0 if it is valid and 1 if not.
    """
    try:
        with click.open_file(file, "rb") as stream:
            reading = read(stream.read(MAX_BYTES + 1))
    except OSError as error:
        raise click.FileError(file, error.strerror) from None
    except ConfigError as error:
        for problem in error.problems:
            click.echo(f"{click.style('error', fg='red')}: {problem}", err=True)
        click.echo(f"Not valid: {_counted(len(error.problems), 'error')}.", err=True)
        raise SystemExit(1) from None

    click.echo("\n".join([*_tree(reading.config.root), "", *_partition(reading.config), ""]))
    for problem in reading.warnings:
        click.echo(f"{click.style('warning', fg='yellow')}: {problem}", err=True)
    queues = _counted(sum(1 for _ in reading.config.root.walk()), "queue")
    click.echo(f"Valid: {queues}, {_counted(len(reading.warnings), 'warning')}.")


def _tree(root: QueueSpec) -> Iterator[str]:
    for path, queue in root.walk():
        indent = "  " * path.count(".")
        childless = " (parent)" if queue.is_parent and not queue.children else ""
        yield f"{indent}{click.style(path, bold=True)}{childless}"
        yield from (f"{indent}  | {label}: {value}" for label, value in _settings(queue) if value)


def _settings(queue: QueueSpec) -> Iterator[tuple[str, object]]:
    yield from _quota(queue.quota)
    if budget := queue.budget:
        hours = (f"{name} {show_hours(name, n)}" for name, n in sorted(budget.hours.items()))
        yield f"budget for a {budget.period}", ", ".join(hours)
    for label, acl in (("submit", queue.submit_acl), ("admin", queue.admin_acl)):
        yield label, "everybody" if acl.everybody else _who(acl.users, acl.groups)
    yield from queue.properties.items()
    for limit in queue.limits:
        yield f"limit for {_who(limit.users, limit.groups)}", _caps(limit)
    if template := queue.template:
        for label, value in (*_quota(template.quota), *template.properties.items()):
            yield f"template {label}", value


def _quota(quota: Quota) -> Iterator[tuple[str, object]]:
    yield "guaranteed", show_all(quota.guaranteed)
    yield "max", show_all(quota.max)
    yield "max applications", quota.max_applications


def _caps(limit: LimitSpec) -> str:
    applications = _counted(limit.max_applications, "application") if limit.max_applications else ""
    return ", ".join(filter(None, [show_all(limit.max), applications]))


def _partition(partition: Config) -> Iterator[str]:
    for number, rule in enumerate(partition.rules, 1):
        yield f"rule {number}: {_rule(rule)}"
    for flavor in partition.flavors:
        yield f"flavor {flavor.name}: {selector_text(flavor)}"
    if partition.topology:
        yield f"topology: {', '.join(partition.topology)}"
    for device in partition.devices:
        yield f"device class {device.device_class}: charged as {device.resource}"
    if sort := partition.node_sort:
        weights = ", ".join(f"{resource} {weight:g}" for resource, weight in sort.weights.items())
        yield f"node sort: {policy_name(sort)} ({weights})"
    else:
        yield "node sort: default (pack accelerators, spread other pods)"
    yield f"preemption: {'on' if partition.preemption else 'off'}"
    yield f"quota preemption: {'on' if partition.quota_preemption else 'off'}"


def _rule(rule: Rule) -> str:
    parts = [f"{rule.name} {rule.value}".strip()]
    if rule.create:
        parts.append("created if missing")
    if only := rule.filter:
        who = _who(only.users, only.groups) or ("anybody" if only.deny else "everybody")
        parts.append(f"{'not for' if only.deny else 'for'} {who}")
    if rule.parent:
        parts.append(f"under ({_rule(rule.parent)})")
    return ", ".join(parts)


def _who(users: tuple[str, ...], groups: tuple[str, ...]) -> str:
    lists = (("users", users), ("groups", groups))
    return " and ".join(f"{kind} {', '.join(names)}" for kind, names in lists if names)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
