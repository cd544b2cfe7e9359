"""What to use in place of torch.profiler."""

from profdoctor.extend import Finding, Remedy, Snapshot, check, error, note


@check("device.mps-has-no-activity", references=["https://github.com/pytorch/pytorch/pull/100635"])
def mps(seen: Snapshot) -> Finding | None:
    """torch.profiler has no activity for Apple's GPU.

    It records only the CPU side of work on `mps`.
    """
    remedies = [Remedy("Use torch.mps.profiler, and read its signposts in Xcode's Instruments.")]
    if "mps" in seen.request.named:
        return error([], remedies, explains=["mps"])
    return note([], remedies) if seen.inventory("mps").hardware else None
