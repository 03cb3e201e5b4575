"""Turns keywords into the command's flags."""

from collections.abc import Iterator, Mapping


def flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        value = getattr(value, "parameters", value)  # of a result
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={each}" for key, each in value.items())
        elif name == "time_limit" and isinstance(value, int | float):
            yield f"{flag}={value:f}s"
        elif getattr(value, "ndim", 0) or isinstance(value, list | tuple):
            raise TypeError(f"{name}= cannot be an array here; put it in the data, and give its name")
        elif value is not None:
            yield f"{flag}={value}"
