"""Servers that were to profile, and did not."""

from profdoctor.extend import Finding, Snapshot, next_step, rule, warning

PREPARED = "Profiling enabled. Traces will be saved to"
ASKED = ("POST /start_profile", "Starting profiler...")
SHUT_DOWN = "Shutting down FastAPI HTTP server"


@rule("wrapper.never-asked", messages=[PREPARED, *ASKED, SHUT_DOWN])
def never_asked(seen: Snapshot) -> Finding | None:
    prepared, shut_down = seen.find(PREPARED), seen.find(SHUT_DOWN)
    if not (prepared and shut_down) or seen.find(*ASKED) or seen.incidents:
        return None
    remedy = "Send POST /start_profile before your requests, and POST /stop_profile after them."
    return warning([*prepared, *shut_down], [remedy])


REQUEST_FAILED = ('/start_profile HTTP/1.1" 500', '/stop_profile HTTP/1.1" 500')


@rule("wrapper.request-failed", messages=REQUEST_FAILED)
def request_failed(seen: Snapshot) -> Finding | None:
    failed = seen.find(*REQUEST_FAILED)
    if not failed or any(incident.owner for incident in seen.incidents):
        return None
    remedy = "Give profdoctor explain the complete log of the server and the logs of its workers."
    check_step = next_step(
        "To test the profiler alone, run this on that machine:", "profdoctor check"
    )
    return warning(failed, [remedy, check_step])
