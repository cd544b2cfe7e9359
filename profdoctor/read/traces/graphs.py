"""Compare the launches of one graph with each other, where kernels name their graph."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress

from .stream import Scalar
from .timeline import Timeline


def count_missing_graph_kernels(timeline: Timeline, is_in_graph: Sequence[int]) -> int:
    """The usual launch is the measure, not the largest, as a graph can contain a condition."""
    tasks = timeline.tasks
    launches: defaultdict[tuple[Scalar, int], Counter[int]] = defaultdict(Counter)
    for row in compress(range(len(tasks)), is_in_graph):
        if graph := timeline.task_graphs[row]:
            device = timeline.groups[tasks.groups[row]].pid
            launches[device, graph][tasks.ids[row]] += 1
    missing = 0
    for kernels_of_launch in launches.values():
        sizes = sorted(kernels_of_launch.values())
        usual = sizes[len(sizes) // 2]
        missing += sum(usual - size for size in sizes if size < usual)
    return missing
