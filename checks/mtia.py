"""Meta's MTIA, which needs no more than the general trial."""

from profdoctor.extend import Backend

NO_KERNELS = ("dma_", "event_")

# It has no `role_of`: many of its device events have no id that leads to a launch.
MTIA = Backend(
    name="mtia",
    device="mtia",
    activity="MTIA",
    is_kernel=lambda event: (
        event.category == "mtia_ccp_events" and not event.name.startswith(NO_KERNELS)
    ),
    is_launch=lambda event: event.category == "mtia_runtime" and "launch" in event.name.lower(),
    owns_trace=lambda keys, events: any(event.category.startswith("mtia_") for event in events),
)
