"""Every command, with its arguments, flags and defaults."""

from typing import Literal, get_args, get_origin

from typer.main import get_command

from tests.released.internals import build_app


def observe(scratch):
    return _command("crowdtally", get_command(build_app()))


def _command(name, command):
    facts, required = {}, []
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        required += spellings[:1] if parameter.required else []
        for spelling in spellings:
            facts[f"{name} {spelling}"] = _describe(parameter)
            if choices := _choices(parameter.type_descriptor.annotation):
                facts[f"{name} {spelling} choices"] = sorted(choices)
    facts[f"{name} requires"] = ", ".join(sorted(required))
    for word, inner in getattr(command, "commands", {}).items():
        facts |= _command(f"{name} {word}", inner)
    return facts


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _describe(parameter):
    if getattr(parameter, "is_flag", False):
        kind = "flag"
    else:
        kind = "values" if parameter.multiple or parameter.nargs != 1 else "value"
    # A default that the command works out late is given only as text for the help.
    default = parameter.default
    if default is None and isinstance(parameter.show_default, str):
        default = parameter.show_default
    return kind if parameter.required or default is None else f"{kind} = {default}"
