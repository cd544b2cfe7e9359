"""Make the content of one output file from recordings that are on one time axis."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..language import tr
from ..model.trace import ViewerLoss
from ..text.phrases import size_in_words
from .arranging import arranged
from .fitting import Fitter
from .recording import Recording, Workshop
from .reducing import Cut, Reducer
from .writing import parts_of, size_of

ROOM_FOR_THE_HISTORY = 400  # of each recording. It is a first guess: the real size is checked.


class Output(NamedTuple):
    recordings: list[Recording]
    viewer: ViewerLoss | None  # what Perfetto still does not show


def output_of(
    recordings: Sequence[Recording], cut: Cut, max_size: int | None, workshop: Workshop
) -> Output:
    recordings = _reduced([Reducer(each, workshop) for each in recordings], cut)
    if max_size is None:
        return _arranged(recordings, workshop)
    if size_of(recordings) <= max_size:
        output = _arranged(recordings, workshop)
        if size_of(output.recordings) <= max_size:
            return output
    return _fitted(recordings, max_size, workshop)


def _reduced(reducers: Sequence[Reducer], cut: Cut) -> list[Recording]:
    """In a merge, a cycle with other steps is left out, and a trace without any steps stays."""
    if not any(reducer.has_steps(cut.steps) for reducer in reducers):
        return [reducer.reduced(cut) for reducer in reducers]
    kept, others = [], []
    for reducer in reducers:
        if reducer.has_steps(cut.steps):
            kept.append(reducer.reduced(cut))
        elif reducer.steps:
            others.append(reducer.recording)
        else:
            kept.append(reducer.reduced(cut._replace(steps=None)))
    absent = (*kept[0].absent, *(part for part in parts_of(others) if part.damage))
    dropped = sum(recording.events.count for recording in others)
    return [kept[0].changed({"dropped-outside-steps": dropped}, absent=absent), *kept[1:]]


def _fitted(recordings: Sequence[Recording], max_size: int, workshop: Workshop) -> Output:
    """Added lanes and the history take room too, so a cut may prove too small."""
    reducers = [Reducer(recording, workshop) for recording in recordings]
    fitter = Fitter(reducers)
    events = sum(recording.events.size for recording in recordings)
    rest = size_of(recordings) - events + ROOM_FOR_THE_HISTORY * len(recordings)
    while (cut := fitter.cut_for(max_size - rest)) is not None:
        output = _arranged(_reduced(reducers, cut), workshop)
        size = size_of(output.recordings)
        if size <= max_size:
            return output
        rest = size - fitter.size_of(cut)
    least = tr("even one step") if fitter.steps else tr("it has no steps to choose from, and it")
    raise InputError(
        tr(
            "it does not fit into {limit}: {least} needs about {size} without "
            "Python events, arguments and arrows",
            limit=size_in_words(max_size),
            least=least,
            size=size_in_words(fitter.smallest + rest),
        )
    )


def _arranged(recordings: Sequence[Recording], workshop: Workshop) -> Output:
    done, losses, first_id = [], [], 0
    for recording in recordings:
        result, loss = arranged(recording, workshop, first_id if recordings[1:] else None)
        done.append(result)
        losses += [loss] if loss else []
        first_id += recording.events.count
    return Output(done, _sum_of(losses))


def _sum_of(losses: Sequence[ViewerLoss]) -> ViewerLoss | None:
    if not losses:
        return None
    return ViewerLoss(
        losses[0].version,
        slices_beyond_repair=sum(loss.slices_beyond_repair for loss in losses),
        arrows_beyond_repair=sum(loss.arrows_beyond_repair for loss in losses),
    )
