"""YAML as plain lists, dicts and text, within limits. `no` and `007` stay text: the models make numbers of numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_BYTES = 4 << 20
MAX_VALUES = 500_000
MAX_DEPTH = 32

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class Node:
    value: Any
    entries: dict[str | int, tuple[Any, "Node"]] = field(default_factory=dict)
    """Where each key or item stands, and what it holds."""
    depth: int = 0

    def mark_of(self, keys: Sequence[str | int]) -> Any:
        """Where the innermost of `keys` that the file has stands."""
        mark, node = None, self
        for key in keys:
            if key not in node.entries:
                break
            mark, node = node.entries[key]
        return mark


class Refused(yaml.MarkedYAMLError):
    """Valid YAML that no spec holds."""

    def __init__(self, problem: str, problem_mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=problem_mark)


def parse(content: bytes) -> Node:
    """The one document in `content`. Raises a `yaml.YAMLError`."""
    if not re.search(rb"(?m)^\t* +[^\s#]", content):  # Indented with tabs alone, so what they mean is plain.
        content = re.sub(rb"(?m)^\t+", lambda tabs: b" " * len(tabs[0]), content)
    events, root = yaml.parse(content, _PARSER), None
    for event in events:
        if isinstance(event, yaml.NodeEvent):
            node = _Builder(events).node(event, 0)
            if root and node.value:
                raise Refused(problem="a second document starts here. Remove the ---", problem_mark=event.start_mark)
            root = root or (node if node.value else None)
    return root or Node(None)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._values = self._characters = 0

    def node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                problem = f"no &{event.anchor} ends before this. Put text that starts with * in quotes"
                raise Refused(problem=problem, problem_mark=event.start_mark)
            node, values, characters = self._anchors[event.anchor]
            self._count(event, values, characters, depth + node.depth)
            return node
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise Refused(
                problem="a spec takes no tag. Put text that starts with ! in quotes", problem_mark=event.start_mark
            )
        values, characters = self._values, self._characters
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            entries = self._items(depth + 1) if is_list else self._pairs(depth + 1)
            held = {key: child.value for key, (_, child) in entries.items()}
            below = max((child.depth for _, child in entries.values()), default=0)
            node = Node(list(held.values()) if is_list else held, entries, below + 1)
        if event.anchor:
            self._anchors[event.anchor] = node, self._values - values, self._characters - characters
        return node

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values, self._characters = self._values + values, self._characters + characters
        if depth > MAX_DEPTH:
            raise Refused(
                problem=f"nested more than {MAX_DEPTH} levels deep, which is the limit", problem_mark=event.start_mark
            )
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            size = f"{MAX_VALUES:,} values or {MAX_BYTES >> 20} MiB"
            problem = f"with its aliases written out, the spec is over the limit of {size}. Shorten it"
            raise Refused(problem=problem, problem_mark=event.start_mark)

    def _inner_events(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _items(self, depth: int) -> dict[str | int, tuple[Any, Node]]:
        return {index: (event.start_mark, self.node(event, depth)) for index, event in enumerate(self._inner_events())}

    def _pairs(self, depth: int) -> dict[str | int, tuple[Any, Node]]:
        own: dict[str | int, tuple[Any, Node]] = {}
        merged: dict[str | int, tuple[Any, Node]] = {}
        for event in self._inner_events():
            key = self.node(event, depth).value
            if not isinstance(key, str):
                raise Refused(problem="a key must be text. Put it in quotes", problem_mark=event.start_mark)
            if key in own:
                raise yaml.MarkedYAMLError(problem=f"{key!r:.60} is given twice", problem_mark=event.start_mark)
            node = self.node(start := next(self._events), depth)
            if _is_plain(event, "<<"):
                for other in [item for _, item in node.entries.values()] if isinstance(node.value, list) else [node]:
                    if not isinstance(other.value, dict):
                        raise Refused(problem="<< takes keys with values", problem_mark=start.start_mark)
                    merged = other.entries | merged
            else:  # Only after a key does `null` mean no value. In a list, as in `missing: [null]`, it is a word.
                own[key] = event.start_mark, Node(None) if _is_plain(start, "", "null", "~") else node
        return merged | own


def _is_plain(event: Any, *words: str) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.style and not event.tag and event.value in words
