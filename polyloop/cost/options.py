"""A model's options: the parameters of its functions after the first, which `--set` reaches."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Literal, get_args, get_origin

from polyloop.errors import InputError

REQUIRED = inspect.Parameter.empty
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def dashed(name: str) -> str:
    return name.replace("_", "-")


def parameters(function: Callable[..., object]) -> tuple[inspect.Parameter, ...]:
    found = inspect.signature(function).parameters.values()
    return tuple(p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))


def declared(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    return {parameter.name: parameter for parameter in parameters(function)[1:]}


def resolved(
    model: str, known: Mapping[str, inspect.Parameter], given: Mapping[str, object]
) -> dict[str, object]:
    """A value for every option. Text is converted to the type that the option has."""
    values = {name: parameter.default for name, parameter in known.items()}
    for key, value in given.items():
        if (name := key.replace("-", "_")) not in known:
            valid = sorted(map(dashed, known))
            nearest = "".join(f" (did you mean {n}?)" for n in get_close_matches(key, valid, n=1))
            listed = ", ".join(valid)
            raise InputError(
                f"model {model} has no option {key}{nearest}; its options are {listed}"
            )
        annotation, kind = known[name].annotation, _type_of(known[name])
        if get_origin(annotation) is Literal:
            values[name] = _choice(get_args(annotation), value, f"option {key} of model {model}")
            continue
        try:
            values[name] = _converted(value, kind)
        except ValueError:
            wanted = _WANTED[kind or float]
            raise InputError(
                f"option {key} of model {model} takes {wanted}, not {value!r}"
            ) from None
    for name, value in values.items():
        if value is REQUIRED:
            raise InputError(f"model {model} needs a value: pass --set {dashed(name)}=VALUE")
    return values


def _choice(choices: tuple[object, ...], value: object, option: str) -> object:
    by_text = {str(choice): choice for choice in choices}
    if (text := str(value).strip()) not in by_text:
        raise InputError(f"{option} takes {' or '.join(by_text)}, not {value!r}")
    return by_text[text]


def _type_of(parameter: inspect.Parameter) -> type | None:
    """The annotated type, else the default's. A whole number as default admits any number."""
    written = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    for kind in _WANTED:
        if written.removesuffix(" | None") == kind.__name__:
            return kind
    kind = type(parameter.default)
    return float if kind is int else kind if kind in _WANTED else None


def _converted(value: object, kind: type | None) -> object:
    if kind is str and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if value is None or (kind is None and not isinstance(value, str)):
        return value
    text = str(value).strip()
    if kind is str:
        return text
    if kind is bool:
        if text.lower() not in _TRUTH:
            raise ValueError(text)
        return _TRUTH[text.lower()]
    try:
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        if kind is None:
            return text
        raise
    if math.isnan(number) or (kind is int and not float(number).is_integer()):
        raise ValueError(text)
    return int(number) if kind is int else number
