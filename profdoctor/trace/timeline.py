"""Sort a trace's events into groups of one name, and keep the times that the analysis needs."""

import contextlib
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, repeat
from math import hypot
from typing import Any, NamedTuple, cast

import msgspec

from ..knowledge.backend import Backend
from ..model.trace import Event
from .events import RawEvent, Scalar, args_of
from .flows import FORWARD_TO_BACKWARD, Flows
from .rows import NO_ID, Calls, Ids, RareColumn, Rows, Sample, as_ids

OPERATORS = ("cpu_op", "operator")
HOST_RANGES = (*OPERATORS, "user_annotation")
TASKS = ("kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset")
GRAPHS = ("graph-launch", "replay")
LAUNCHES = ("launch", *GRAPHS)
CALLS = ("call", "synchronize")
WAITS_FOR_THE_DEVICE = re.compile(r"(Device|Ctx)Synchronize|SynchronizeDevice")
STEP = "ProfilerStep#"
COLLECTIVE = re.compile(r"\w{1,4}ccl:")  # the range that a process group puts around each
TOGGLE = re.compile(r"autograd[/\\]profiler\.py\(\d+\): toggle_collection_dynamic$")
COMPILING = re.compile(r"(?!\w*Graph(Node|TreeManager)\.).* \(dynamo_timed\)$")
# The roles of the operators that show where they ran. A device-operator exists only for devices.
# A product runs on the CPU if it calls a cpu-sign. A layer runs where the rest of the model does.
# Arithmetic may run anywhere.
OPERATOR_ROLES = {
    "device-operator": re.compile(
        r"aten::_(flash|efficient)_attention_(for|back)ward|triton_(poi|red|per|tem|for)_\w+"
    ),
    "product": re.compile(r"aten::(add)?mm"),
    "cpu-sign": re.compile(r"aten::(resolve_conj|_nnz|new_empty)"),  # dense, sparse and meta
    "layer": re.compile(
        r"aten::(bmm|baddbmm|(convolution|threshold)_backward|_softmax_backward_data"
        r"|(native_(batch|layer|group)_norm|gelu|silu)(_backward)?)"
    ),
    "arithmetic": re.compile(
        r"aten::(add|sub|mul|div|pow|neg|abs|exp|log|r?sqrt|sin|cos|tanh|sigmoid|clamp(_min)?"
        r"|addc(mul|div)|lerp|sum|mean|_(log_)?softmax)_?"
    ),
}

MOST_NAMES = 5_000  # for each category and process, so host events leave room for device events
MOST_GROUPS = 30_000  # twice this must fit an index of 16 bits
LAST_TRACK = 0xFFFF  # shared by all further tracks
MOST_SPANS = 100_000  # of one role
LONGEST_NAME, LONGEST_KNOWN_NAME = 200, 2000
LONGEST_ARGS = 1000
LONG_US, MOST_LONG_CALLS = 10_000, 1000  # of one operator
LATEST_US = 1e30  # times are limited to this, so that sums stay finite

Key = tuple[Scalar, str, Scalar, bool]  # category, name, pid, and whether it has a duration


class Track(NamedTuple):
    """A stream of a device, or a thread of the host."""

    pid: Scalar
    tid: Scalar
    stream: Scalar  # the queue that the event's args name, if any


class Link(msgspec.Struct, gc=False):
    """The only fields that are read from the args of every launch and task."""

    id: int = NO_ID
    stream: Scalar = None
    number: int = NO_ID  # of a task, in its stream
    graph: int = 0  # the graph that a task belongs to, if any
    # The id of an operator, or of the one that made a launch. An odd value must not cost `id`.
    operator: Any = NO_ID


class Operator(msgspec.Struct, gc=False):
    id: int
    pid: Scalar
    tid: Scalar
    start: float
    duration: float


LinkReader = Callable[[msgspec.Raw], Link]


@dataclass(slots=True, eq=False)
class Group:
    index: int
    event: Event  # the first
    pid: Scalar
    role: str  # an EventRole, one of OPERATOR_ROLES, `operator`, `step` and so on, or empty
    size: int  # of the first event's name and args
    read_link: LinkReader
    first_start: float
    count: int = 0


class Timeline:
    def __init__(self, backends: Iterable[Backend]) -> None:
        self.groups: list[Group] = []
        self.launches, self.tasks = Rows(), Rows()
        self.calls = Ids()  # to the device's runtime, except launches
        self.task_numbers, self.task_graphs = RareColumn(NO_ID), RareColumn(0)
        self.launch_operators = RareColumn(NO_ID)
        self.sampled_operators: Sample[Operator] = Sample()
        self.flows = Flows()
        self.tracks: dict[tuple[Scalar, Scalar, Scalar], int] = {}
        self.operator_starts = array("d")
        self.operators: defaultdict[str, Calls] = defaultdict(Calls)  # and dispatches; by role
        self.spans: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)  # by role
        self.streams: dict[tuple[str, str], str] = {}  # those that the trace names, by pid and tid
        self.others: Counter[Scalar] = Counter()  # the bytes of other events' args, by category
        self.other_count = self.memory_events = 0
        # The starts and the durations of the long calls, by the index of their group.
        self.long_operators: defaultdict[int, list[tuple[float, float]]] = defaultdict(list)
        self.untimed_rows = 0
        self._backends = list(backends)
        self._by_key: dict[Key, Group] = {}
        self._known: dict[tuple[Scalar, Scalar, Scalar, bool], Group] = {}  # by the fields as read
        self._names: Counter[tuple[Scalar, Scalar]] = Counter()
        self._name_of_role: dict[str, str] = {}
        self._lanes: dict[str, str] = {}

    def add(self, events: list[RawEvent]) -> None:
        """This takes nearly all the time of reading a trace, so it adds rows a block at a time."""
        known = self._known
        complete = [event for event in events if event.ph == "X"]
        groups = [
            known.get((event.cat, event.name, event.pid, not event.dur))
            or self._first_group_of(event)
            for event in complete
        ]
        counts = Counter(groups)
        for group, count in counts.items():
            group.count += count
        roles = {group.role for group in counts}
        first_launch = len(self.launches)
        if len(roles) == 1:  # as in most blocks
            self._keep(roles.pop(), groups, complete)
        elif roles:
            by_role: dict[str, tuple[list[Group], list[RawEvent]]] = {r: ([], []) for r in roles}
            for group, event in zip(groups, complete, strict=True):
                its_groups, its_events = by_role[group.role]
                its_groups.append(group)
                its_events.append(event)
            for role in sorted(roles):
                self._keep(role, *by_role[role])
        self.other_count += len(events) - len(complete)
        self._add_others(events if len(complete) < len(events) else [], first_launch)

    def name_lanes(self) -> None:
        """Called at the end, as a lane can be named after its events."""
        for group in self.groups:
            group.event = replace(group.event, lane=self._lanes.get(str(group.pid), ""))

    def count(self, *roles: str) -> int:
        return sum(group.count for group in self.groups if group.role in roles)

    def launches_of(self, role: str) -> Iterator[int]:
        """The rows of the launches with this role."""
        is_wanted = [group.role == role for group in self.groups]
        groups = self.launches.groups if any(is_wanted) else ()
        return compress(range(len(groups)), map(is_wanted.__getitem__, groups))

    def _keep(self, role: str, groups: list[Group], events: list[RawEvent]) -> None:
        if role == "operator" or role in OPERATOR_ROLES:
            chosen = self.sampled_operators.choose(len(events))
            self.sampled_operators.add(_operators_of(groups[chosen], events[chosen]))
            self._keep_long(groups, events)
        if role == "operator":
            self.operator_starts.fromlist(_times([event.ts for event in events]))
        elif role in OPERATOR_ROLES or role == "dispatch":
            starts = _times([event.ts for event in events])
            self.operators[role].starts.fromlist(starts)
            self.operators[role].durations.fromlist(_times([event.dur for event in events]))
            if role != "dispatch":
                self.operator_starts.fromlist(starts)
        elif role == "task":
            self._add_rows(self.tasks, groups, events)
        elif role in LAUNCHES:
            self._add_rows(self.launches, groups, events)
        elif role in CALLS:
            self.calls.starts.fromlist(_times([event.ts for event in events]))
            self.calls.ids.fromlist([link.id & NO_ID for link in _links_of(groups, events)])
            if role == "synchronize":
                self._add_spans(role, events)
        elif role:
            self._add_spans(role, events)

    def _keep_long(self, groups: list[Group], events: list[RawEvent]) -> None:
        durations = _times([event.dur for event in events])
        if max(durations) <= LONG_US:  # as in most blocks
            return
        for group, event, duration in zip(groups, events, durations, strict=True):
            if duration > LONG_US and len(self.long_operators[group.index]) < MOST_LONG_CALLS:
                self.long_operators[group.index].append((time_of(event.ts), duration))

    def _add_spans(self, role: str, events: list[RawEvent]) -> None:
        if len(self.spans[role]) < MOST_SPANS:
            times = [(time_of(event.ts), time_of(event.dur)) for event in events]
            self.spans[role] += [(start, start + duration) for start, duration in times]

    def _add_rows(self, rows: Rows, groups: list[Group], events: list[RawEvent]) -> None:
        links = _links_of(groups, events)
        starts, durations = [event.ts for event in events], [event.dur for event in events]
        self.untimed_rows += starts.count(None)
        places = [(e.pid, e.tid, link.stream) for e, link in zip(events, links, strict=True)]
        if rows is self.tasks:
            self.task_numbers.add(len(rows), [link.number for link in links])
            self.task_graphs.add(len(rows), [link.graph for link in links])
        else:
            operators = as_ids([link.operator for link in links])
            self.launch_operators.add(len(rows), operators.tolist())
        rows.ids.fromlist([link.id & NO_ID for link in links])
        rows.starts.fromlist(_times(starts))
        rows.durations.fromlist(_times(durations))
        rows.groups.fromlist([group.index for group in groups])
        rows.tracks.fromlist(self._tracks_of(places))

    def _tracks_of(self, places: list[tuple[Scalar, Scalar, Scalar]]) -> list[int]:
        with contextlib.suppress(KeyError):  # most blocks have no new one
            return list(map(self.tracks.__getitem__, places))
        for place in dict.fromkeys(places):
            if len(self.tracks) < LAST_TRACK:
                self.tracks.setdefault(place, len(self.tracks))
        return list(map(self.tracks.get, places, repeat(LAST_TRACK)))

    def _add_others(self, events: list[RawEvent], first_launch: int) -> None:
        starts: list[Any] = []
        ends: list[Any] = []
        for event in [event for event in events if event.ph != "X"]:
            if event.ph in ("s", "f") and event.cat != FORWARD_TO_BACKWARD:
                (starts if event.ph == "s" else ends).append(event.id)
            elif event.ph == "M":
                self._add_name(event)
            elif event.ph == "i" and len(self.others) < MOST_NAMES:
                self.others[event.cat] += len(event.args)
                self.memory_events += event.name == "[memory]"
        self.flows.add(starts, ends, first_launch, self.launches.ids[first_launch:].tolist())

    def _add_name(self, event: RawEvent) -> None:
        if event.name == "process_name" and len(self._lanes) < MOST_GROUPS:
            self._lanes[str(event.pid)] = str(args_of(event).get("name", ""))[:LONGEST_NAME]
        elif event.name == "thread_name" and len(self.streams) < MOST_GROUPS:
            name = str(args_of(event).get("name", ""))[:LONGEST_NAME].strip()
            if name.lower().startswith("stream"):
                self.streams[str(event.pid), str(event.tid)] = name

    def group_of(self, event: RawEvent) -> Group:
        """For a slice. It is not counted."""
        key = event.cat, event.name, event.pid, not event.dur
        return self._known.get(key) or self._first_group_of(event)

    def _first_group_of(self, event: RawEvent) -> Group:
        name, has_duration = str(event.name), bool(event.dur)
        group = self._group_for((event.cat, name[:LONGEST_NAME], event.pid, has_duration), event)
        if len(self._known) < MOST_GROUPS and len(name) < LONGEST_KNOWN_NAME:
            self._known[event.cat, event.name, event.pid, not event.dur] = group
        return group

    def _group_for(self, key: Key, event: RawEvent) -> Group:
        """Past the limits, events lose their name, then their process, then their category."""
        category, name, pid, has_duration = key
        if key in self._by_key:
            return self._by_key[key]
        if self._names[category, pid] >= MOST_NAMES or len(self.groups) >= MOST_GROUPS:
            name = self._name_for_its_role(
                Event(str(category or "").lower(), name, "", has_duration, {})
            )
            key = category, name, pid, has_duration
            if key not in self._by_key and len(self.groups) >= 1.5 * MOST_GROUPS:
                is_full = len(self.groups) >= 2 * MOST_GROUPS
                key = None if is_full else category, name, None, has_duration
        if key not in self._by_key:
            self._names[key[0], key[2]] += 1
            self._by_key[key] = self._new_group(key, event)
            self.groups.append(self._by_key[key])
        return self._by_key[key]

    def _name_for_its_role(self, event: Event) -> str:
        """The group name for an event that exceeds the limits.

        If its role depends on its name, all such events of the role share the first one's name.
        Otherwise the name is empty.
        """
        role, _ = self._role_of(event)
        is_by_name = role not in ("", "operator", "task", "call")
        return self._name_of_role.setdefault(role, event.name) if is_by_name else ""

    def _new_group(self, key: Key, raw: RawEvent) -> Group:
        category, name, pid, has_duration = key
        lane = self._lanes.get(str(pid), "")
        event = Event(str(category or "").lower(), name, lane, has_duration, args_of(raw))
        role, read_link = self._role_of(event)
        if len(raw.args) > LONGEST_ARGS or len(self.groups) >= MOST_GROUPS:
            event = replace(event, args={})
        size = len(str(raw.name)) + len(raw.args)
        return Group(len(self.groups), event, pid, role, size, read_link, time_of(raw.ts))

    def _role_of(self, event: Event) -> tuple[str, LinkReader]:
        for backend in self._backends:
            if role := backend.role_of(event):
                reader = _link_reader(backend.link, backend.queue, backend.task_number)
                return _refined(role, event), reader
        reader = _link_reader(Backend.link, Backend.queue, Backend.task_number)
        return _refined(_general_role(event), event), reader


def is_operator(event: Event) -> bool:
    return event.category in OPERATORS or (not event.category and event.name.startswith("aten::"))


def _general_role(event: Event) -> str:
    if event.category in HOST_RANGES:
        if event.name.startswith(STEP):
            return "step"
        if COMPILING.match(event.name):
            return "compiling"
        if COLLECTIVE.match(event.name) or event.name == "record_param_comms":
            return "collective"
    if event.category == "python_function" and TOGGLE.search(event.name):
        return "toggle"
    if event.category == "trace":
        return "window"
    if event.category.endswith(("runtime", "_driver")):
        return "call"
    if event.category in TASKS:
        return "task"
    if not is_operator(event):
        return ""
    roles = (role for role, names in OPERATOR_ROLES.items() if names.fullmatch(event.name))
    return next(roles, "operator")


def _refined(role: str, event: Event) -> str:
    return "synchronize" if role == "call" and WAITS_FOR_THE_DEVICE.search(event.name) else role


@cache
def _link_reader(id_key: str, queue_key: str, number_key: str) -> LinkReader:
    fields = [(field.name, field.type, field.default) for field in msgspec.structs.fields(Link)]
    keys = {"id": id_key, "stream": queue_key, "number": number_key}
    keys |= {"graph": "graph id", "operator": "External id"}
    renamed = msgspec.defstruct("Link", fields, bases=(Link,), rename=keys)
    return msgspec.json.Decoder(cast(type[Link], renamed), strict=False).decode


def _operators_of(groups: list[Group], events: list[RawEvent]) -> list[Operator]:
    return [
        Operator(id, event.pid, event.tid, start, duration)
        for id, event, start, duration in zip(
            as_ids([link.operator for link in _links_of(groups, events)]),
            events,
            _times([event.ts for event in events]),
            _times([event.dur for event in events]),
            strict=True,
        )
    ]


def _links_of(groups: list[Group], events: list[RawEvent]) -> list[Link]:
    try:
        return [group.read_link(event.args) for group, event in zip(groups, events, strict=True)]
    except (ValueError, msgspec.MsgspecError):  # one odd event must not cost the others their ids
        return list(map(link_of, groups, events))


def link_of(group: Group, event: RawEvent) -> Link:
    try:
        return group.read_link(event.args)
    except (ValueError, msgspec.MsgspecError):
        return Link()


def _times(values: list[Any]) -> list[float]:
    with contextlib.suppress(TypeError, OverflowError):
        if hypot(*values) < LATEST_US:  # the quickest way to see that all are ordinary numbers
            return values
    return list(map(time_of, values))


def time_of(value: Any) -> float:
    """Some profilers write times as text. A value that is missing or not a number counts as 0."""
    try:
        time = float(value)
    except (TypeError, ValueError, OverflowError):
        return 0.0
    return time if -LATEST_US < time < LATEST_US else LATEST_US
