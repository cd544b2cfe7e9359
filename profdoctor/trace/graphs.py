"""Compare the launches of one graph with each other. Nothing else shows how many kernels it has."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, compress

from .events import Scalar
from .timeline import GRAPHS, Timeline


class GraphLaunches:
    def __init__(self, timeline: Timeline, is_in_graph: Sequence[int]) -> None:
        tasks = timeline.tasks
        self._timeline = timeline
        # For each device and graph, the kernels of each launch. Graph 0 stands for all unnamed.
        self._sizes: defaultdict[tuple[Scalar, int], Counter[int]] = defaultdict(Counter)
        for row in compress(range(len(tasks)), is_in_graph):
            device = timeline.groups[tasks.groups[row]].pid
            self._sizes[device, timeline.task_graphs[row]][tasks.ids[row]] += 1

    def missing_kernels(self) -> int:
        """The largest launch is the measure, because most launches may have lost kernels."""
        named = (sizes for (_, graph), sizes in self._sizes.items() if graph)
        return sum(len(sizes) * max(sizes.values()) - sizes.total() for sizes in named)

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
