"""The `berthline` command. Nothing here loads Django until a role needs it."""

import click

from berthline.cli.config import config
from berthline.cli.doctor import doctor
from berthline.cli.remote.listing import queues, report, tasks
from berthline.cli.remote.why import why
from berthline.cli.roles import COMMANDS
from berthline.cli.simulate.command import simulate
from berthline.cli.webhook import webhook


@click.group(
    commands=[*COMMANDS, webhook, doctor, config, queues, tasks, why, report, simulate],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="berthline")
def main() -> None:
    """A queue and quota scheduler for Kubernetes."""
