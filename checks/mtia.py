"""Meta's MTIA, which needs no more than the general trial."""

from profdoctor.extend import Backend

MTIA = Backend(
    name="mtia",
    device="mtia",
    activity="MTIA",
    is_kernel=lambda event: event.category == "mtia_ccp_events",
    is_launch=lambda event: event.category == "mtia_runtime" and "launch" in event.name.lower(),
    owns_trace=lambda keys, events: any(event.category.startswith("mtia_") for event in events),
)
