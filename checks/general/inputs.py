"""What `explain` found in a folder or an archive, and did not use."""

from profdoctor.extend import Check, Finding, Snapshot, count_of, note


def _judge(seen: Snapshot) -> Finding | None:
    evidence = []
    for each in seen.skipped:
        hidden = each.count - len(each.names)
        more = f" and {hidden} more" if hidden > 0 else ""
        evidence.append(f"{each.kind}: {', '.join(each.names)}{more}")
    count = sum(each.count for each in seen.skipped)
    return note(evidence, title=f"Skipped {count_of(count, 'file')}") if evidence else None


files_skipped = Check(
    "folder.files-skipped",
    "Some files were skipped",
    "They are not logs, traces or reports, so the verdict says nothing about them.",
    _judge,
    across_cases=True,
    is_noise=True,
)
