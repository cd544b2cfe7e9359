"""Choose the least harmful cut with which a file has no more than a given size."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from statistics import median

from ..language import tr
from ..model.trace import Droppable
from .recording import SEPARATOR, lines_of
from .reducing import Cut, Reducer, is_inside, kind_of
from .steps import Range

# The least harmful first. Each keeps all kernels and operators, which fewer steps would not.
DROPS: list[frozenset[Droppable]] = [
    frozenset(),
    frozenset(["python"]),
    frozenset(["args"]),
    frozenset(["python", "args"]),
    frozenset(["python", "args", "arrows"]),
]
SMALLEST_USEFUL_STEP = 0.1  # of the usual size. A profile often ends with a step that is empty.

Share = tuple[Range | None, Droppable | None, bool]  # steps, kind, and whether these are arguments


class Sizes:
    """The bytes of the events, by what would remove them."""

    def __init__(self, reducers: Sequence[Reducer], by_steps: bool) -> None:
        self._shares: Counter[Share] = Counter()
        for reducer in reducers:
            self._add(reducer, by_steps)

    def _add(self, reducer: Reducer, by_steps: bool) -> None:
        membership, number = reducer.membership if by_steps and reducer.steps else None, -1
        for batch in reducer.recording.events.batches(
            tr("measuring {name}", name=reducer.recording.name)
        ):
            for event, line in zip(batch.events, lines_of(batch.text), strict=True):
                number += 1
                steps = membership.range_of(number, event) if membership else None
                kind, short = kind_of(event), len(reducer.with_fewer_args(event, line))
                self._shares[steps, kind, False] += short + len(SEPARATOR)
                self._shares[steps, kind, True] += len(line) - short

    def of(self, cut: Cut) -> int:
        shares = self._without(cut.dropped)
        return sum(size for steps, size in shares.items() if is_inside(steps, cut.steps))

    def _without(self, dropped: frozenset[Droppable]) -> Counter[Range | None]:
        sizes: Counter[Range | None] = Counter()
        for (steps, kind, is_args), size in self._shares.items():
            if kind not in dropped and not (is_args and "args" in dropped):
                sizes[steps] += size
        return sizes

    def runs(self, numbers: list[int], room: int) -> tuple[Range | None, int]:
        """The longest run of steps that fits with every drop, and the size of the smallest."""
        sizes, beginning, ending = self._without(DROPS[-1]), Counter[int](), Counter[int]()
        always = sizes.pop(None, 0)
        for (first, last), size in sizes.items():  # type: ignore[misc]
            beginning[first] += size
            ending[last] += size
        usual = median(beginning[number] for number in numbers)
        useful = [n for n in numbers if beginning[n] >= SMALLEST_USEFUL_STEP * usual]
        every = sorted({*beginning, *ending, *numbers})
        begun = dict(zip(every, accumulate(beginning[n] for n in every), strict=True))
        ended = dict(zip(every, accumulate(ending[n] for n in every), strict=True))

        def size_of(first: int, last: int) -> int:
            return always + begun[last] - ended[first] + ending[first]

        best, start, most = None, 0, 0
        for end, last in enumerate(useful):
            while start <= end and size_of(useful[start], last) > room:
                start += 1
            if end - start + 1 > most:
                best, most = (useful[start], last), end - start + 1
        return best, min(size_of(number, number) for number in useful)


class Fitter:
    def __init__(self, reducers: Sequence[Reducer]) -> None:
        self._reducers = reducers
        self._sizes = Sizes(reducers, by_steps=False)
        self._by_steps: Sizes | None = None
        self.smallest = self._sizes.of(Cut(DROPS[-1]))  # of the events, as far as it is known

    @property
    def steps(self) -> list[int]:
        return sorted({step for reducer in self._reducers for step in reducer.steps})

    def cut_for(self, room: int) -> Cut | None:
        """`room` is for the events. A drop that the kept steps do not need is not made."""
        steps, sizes = None, self._sizes
        if sizes.of(Cut(DROPS[-1])) > room and self.steps:
            sizes = self._by_steps = self._by_steps or Sizes(self._reducers, by_steps=True)
            steps, self.smallest = sizes.runs(self.steps, room)
        cuts = (Cut(dropped, steps) for dropped in DROPS)
        return next((cut for cut in cuts if sizes.of(cut) <= room), None)

    def size_of(self, cut: Cut) -> int:
        return (self._by_steps or self._sizes).of(cut)
