"""`berthline why`."""

import click

from berthline.cli.remote import options, targets
from berthline.cli.remote.client import Client, Json
from berthline.cli.remote.terminal import amount, print_json, say


@click.command()
@click.argument("name")
@click.option("-n", "--namespace", help="Its namespace, if the name is not unique.")
@options.output()
@options.with_client
def why(api: Client, name: str, namespace: str | None, output: str) -> None:
    """Show why a pod or a workload is waiting, and what would let it start.

    NAME is a pod's name or UID, NAMESPACE/POD, or a workload as kubectl spells it, such as
    job/train or deploy/web.
    """
    target = targets.find(api, name, namespace)
    answer = api.get(f"{target.route}explain/")
    if output == "json":
        print_json(answer)
    elif answer["waiting"]:
        is_pod = answer["name"] == target.name
        _print_explanation(str(target) if is_pod else f"{target}: its pod {answer['name']}", answer)
    else:
        place = f" on {target.node}" if target.node else ""
        say(f"{target} is not waiting: it is {target.state}{place}.")


def _print_explanation(name: str, answer: Json) -> None:
    position = answer["position"]
    line = f", number {position:,} of {answer['in_line']:,} in line" if position else ""
    say(f"{name} waits in {answer['queue'] or 'no queue'}{line}.")
    if gang := answer["gang"]:
        say(f"{gang['fitting']} of {gang['size']} members of its gang fit.")
    if (reserved := answer["reserved"]) is not None:
        what = f"Room on {', '.join(reserved['nodes'])}" if reserved["nodes"] else "Quota"
        say(f"{what} is reserved for this pod.")
    for blocker in answer["blockers"]:
        say(f"  {blocker['kind']}: {blocker['message']}", "yellow")
        for holder in (blocker["quota"] or {}).get("holders", ()):
            held = amount(blocker["resource"], holder["amount"])
            say(f"    {held} held by {holder['namespace']}/{_title(holder)}")
    if preemption := answer.get("preemption"):
        say(f"Preemption: {preemption['message']}")
    if not (remedy := answer["remedy"]):
        return
    if remedy["steps"]:
        say("This would start it:" if remedy["checked"] else "This may start it (not checked):")
    for step in remedy["steps"]:
        say(f"  {step['message']}", "green")
    if remedy["note"]:
        say(remedy["note"])


def _title(holder: Json) -> str:
    workload = holder.get("workload")
    return str("{kind}/{name}".format_map(workload) if workload else holder["application"])
