"""The arguments that name fixed receivers and moving devices."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    from driftloc.model.model import Model

Devices = Annotated[
    list[str] | None,
    typer.Option("--device", metavar="[NAME=]ADDRESS", help="Another transmitter for fixed receivers to locate."),
]


def named(argument: str) -> tuple[str, str]:
    """The name, or "", and the rest of NAME=REST. A file with = in its name is all the rest."""
    name, equals, rest = argument.partition("=")
    return (
        (name.strip(), rest)
        if equals and not {":", "/"} & set(name) and not Path(argument).exists()
        else ("", argument)
    )


def takes_named(arguments: Sequence[str]) -> list[tuple[str, Any]]:
    """Each take's first file, and the take. NAME=FILE arguments make one take until a name comes again."""
    takes: list[tuple[str, Any]] = []
    for name, file in map(named, arguments):
        if name and takes and isinstance(latest := takes[-1][1], dict) and name not in latest:
            latest[name] = file
        else:
            takes.append((file, {name: file} if name else file))
    return takes


def device_names(model: Model, arguments: Sequence[str] | None) -> dict[str, str]:
    """By address."""
    from driftloc.captures.scans import ADDRESS, ap_name

    if arguments and not model.receivers:
        raise DriftlocError("--device needs a survey with fixed receivers. This model locates the radio that records.")
    names = {ap_name(address): name or ap_name(address) for name, address in map(named, arguments or ())}
    if model.csi_links and (odd := [own for own in names if not ADDRESS.fullmatch(own) and own not in model.devices]):
        raise DriftlocError(
            f"--device {odd[0]} is no address. Write it as 02:00:00:00:00:01, or tag=02:00:00:00:00:01."
        )
    if len(set(names.values())) < len(names):
        raise DriftlocError("--device gives two addresses one name. Rename one.")
    return names
