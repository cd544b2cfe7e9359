"""What `explain` found in a folder or an archive, and did not use."""

from profdoctor.extend import Finding, Snapshot, count_of, note, rule, tr, words_of

say = words_of(__name__)


@rule("folder.files-skipped", across_cases=True)
def files_skipped(seen: Snapshot) -> Finding | None:
    evidence = []
    for each in seen.skipped:
        names, hidden = ", ".join(each.names), each.count - len(each.names)
        listed = say("names-and-more", names=names, count=hidden) if hidden > 0 else names
        evidence.append(f"{tr(each.kind)}: {listed}")
    files = count_of(sum(each.count for each in seen.skipped), "file")
    return note(evidence, title=say("skipped-title", files=files)) if evidence else None
