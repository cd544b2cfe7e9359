"""Files that are incomplete, are not valid, or cannot be opened."""

from collections.abc import Iterator

from profdoctor.extend import (
    INPUT,
    Finding,
    Quote,
    Snapshot,
    Trace,
    count_of,
    error,
    rule,
    warning,
)

COPY_OR_PROFILE_AGAIN = (
    "Copy the file again, or profile again with enough disk space and enough time to finish."
)
REMEDIES = {
    "nul": "A crash of the machine, a full disk or a network file system leaves NUL bytes. Copy "
    "the file again, or write traces to a local disk. If the NUL bytes are only after the end of "
    "the trace, remove them.",
    "number": "The profiler wrote a value that it could not compute. Replace each such value with "
    "0 to make the file readable.",
    "text": "Correct the text at that place to make the file readable. Keep quotation marks, "
    "backslashes and control characters out of record_function names, metadata and paths.",
    "encoding": "Python's json module refuses such a file. To remove the invalid bytes, run `iconv "
    "-c -f UTF-8 -t UTF-8` on the unzipped file. If they are in the name of a Python function, "
    "profile again without with_stack. Otherwise, copy the file again.",
    "syntax": "Look at that place. Pass only JSON to add_metadata_json, and give each rank a file "
    "of its own.",
}


def _evidence(trace: Trace) -> list[Quote]:
    damage, unit = trace.damage, "operator" if trace.kind == "execution" else "kernel"
    counted = count_of(trace.operators if trace.kind == "execution" else trace.kernels, unit)
    place = f"line {damage.line}, byte {damage.byte}: " if damage and damage.line else ""
    reason = trace.problem or "it is incomplete"
    return [Quote(f"{trace.name}: {place}{reason}; {counted} before that", INPUT)]


def _is_unreadable(trace: Trace) -> bool:
    return trace.damage is not None and trace.damage.kind == "unreadable"


@rule("trace.truncated")
def truncated(seen: Snapshot) -> Iterator[Finding]:
    unregister = "Call the observer's unregister_callback(). Until then, its file is not complete."
    for trace in seen.traces:
        if trace.status == "truncated":
            remedy = (
                REMEDIES.get(trace.damage.kind, COPY_OR_PROFILE_AGAIN)
                if trace.damage
                else COPY_OR_PROFILE_AGAIN
            )
            yield error(_evidence(trace), [unregister if trace.kind == "execution" else remedy])


@rule("trace.invalid")
def invalid(seen: Snapshot) -> Iterator[Finding]:
    for trace in seen.traces:
        if trace.status == "invalid" and not _is_unreadable(trace):
            yield error(
                _evidence(trace),
                [
                    REMEDIES.get(
                        trace.damage.kind if trace.damage else "text", COPY_OR_PROFILE_AGAIN
                    )
                ],
            )


@rule("trace.unreadable")
def unreadable(seen: Snapshot) -> Iterator[Finding]:
    for trace in seen.traces:
        if trace.damage and _is_unreadable(trace):
            remedy = (
                "Get permission to read the file, or copy it again from the machine that wrote it."
            )
            evidence = [Quote(f"{trace.name}: {trace.problem}", INPUT)]
            if trace.damage.may_be_unrelated:
                title = "A file in the folder cannot be read, and may be a trace"
                yield warning(evidence, [remedy], title=title, subject="doubtful")
            else:
                yield error(evidence, [remedy])
