"""Reads what a driver double wrote to TEST_DRIVER_LOG."""
from collections import defaultdict
from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    name: str
    fields: dict


def read_parts(path):
    """The calls after each "mark NAME" line that the program added, by NAME. Those before the first are under ""."""
    parts, current = defaultdict(list), ""
    for line in path.read_text().splitlines():
        name, _, details = line.partition(" ")
        if name == "mark":
            current = details
            parts.setdefault(current, [])
        else:
            parts[current].append(Call(name, dict(word.split("=", 1) for word in details.split() if "=" in word)))
    return dict(parts)


def read_calls(path):
    return [call for part in read_parts(path).values() for call in part]


def named(calls, *prefixes):
    return [call for call in calls if call.name.startswith(prefixes)]
