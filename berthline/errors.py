import click

from berthline.redaction import redacted


class Failure(click.ClickException):
    """Ends the command with status 1, one sentence and a hint."""

    def __init__(self, sentence: str, hint: str = "") -> None:
        super().__init__(redacted(f"{sentence} {hint}".strip()))
