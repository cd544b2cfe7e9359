"""What to use instead of torch.profiler on Apple's GPU."""

from profdoctor.extend import Finding, Remedy, Snapshot, error, note, rule


@rule("device.mps-has-no-activity")
def mps(seen: Snapshot) -> Finding | None:
    remedies = [Remedy("Use torch.mps.profiler, and read its signposts in Xcode's Instruments.")]
    if "mps" in seen.request.named:
        return error([], remedies, explains=["mps"])
    return note([], remedies) if seen.inventory("mps").hardware else None
