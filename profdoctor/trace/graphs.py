"""Compare the launches of one graph with each other. Nothing else shows how many kernels it has."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, compress, permutations

from .events import Scalar
from .timeline import GRAPHS, Timeline

MOST_BRANCHES = 64


class GraphLaunches:
    def __init__(self, timeline: Timeline, is_in_graph: Sequence[int], condition: str) -> None:
        """`condition` is a part of the name of the kernel that picks a branch."""
        tasks = timeline.tasks
        self._timeline, self._is_in_graph = timeline, is_in_graph
        self._conditions = {
            g.index for g in timeline.groups if condition and condition in g.event.name
        }
        # For each device and graph, the kernels of each launch. Graph 0 stands for all unnamed.
        self._sizes: defaultdict[tuple[Scalar, int], Counter[int]] = defaultdict(Counter)
        for row in compress(range(len(tasks)), is_in_graph):
            device = timeline.groups[tasks.groups[row]].pid
            self._sizes[device, timeline.task_graphs[row]][tasks.ids[row]] += 1

    def missing_kernels(self) -> int:
        """The largest launch is the measure, because most launches may have lost kernels."""
        named = (sizes for (_, graph), sizes in self._sizes.items() if graph)
        uneven = (sizes for sizes in named if len(set(sizes.values())) > 1)
        short = (sizes for sizes in uneven if not self._differ_by_branch(sizes))
        return sum(len(sizes) * max(sizes.values()) - sizes.total() for sizes in short)

    def _differ_by_branch(self, launches: Collection[int]) -> bool:
        """Whether a condition explains why these launches differ, and lost records do not.

        A loss gives a set of kernels that occurs only once, or that is a part of another set.
        """
        if not self._conditions:
            return False
        tasks = self._timeline.tasks
        kernels: dict[int, Counter[int]] = {id: Counter() for id in launches}
        for row in compress(range(len(tasks)), self._is_in_graph):
            if tasks.ids[row] in kernels:
                kernels[tasks.ids[row]][tasks.groups[row]] += 1
        if any(self._conditions.isdisjoint(each) for each in kernels.values()):
            return False
        repeats = Counter(frozenset(each.items()) for each in kernels.values())
        if len(repeats) > MOST_BRANCHES or 1 in repeats.values():
            return False
        branches = [Counter(dict(each)) for each in repeats]
        return not any(one < other for one, other in permutations(branches, 2))

    def compared(self) -> int:
        """How many have another launch of their graph or, if that has no name, of their size."""
        rows = chain.from_iterable(map(self._timeline.launches_of, GRAPHS))
        launched = {self._timeline.launches.ids[row] for row in rows}
        compared: set[int] = set()
        for (_, graph), sizes in self._sizes.items():
            kinds = {id: graph or size for id, size in sizes.items() if id in launched}
            counts = Counter(kinds.values())
            compared.update(id for id, kind in kinds.items() if counts[kind] > 1)
        return len(compared)
