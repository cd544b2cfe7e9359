"""Servers that were to profile, and did not."""

from profdoctor.extend import Finding, Snapshot, check, next_step, warning

PREPARED = "Profiling enabled. Traces will be saved to"
ASKED = ("POST /start_profile", "Starting profiler...")
SHUT_DOWN = "Shutting down FastAPI HTTP server"


@check("wrapper.never-asked", messages=[PREPARED, *ASKED, SHUT_DOWN])
def never_asked(seen: Snapshot) -> Finding | None:
    """vLLM was ready to profile, but got no request to start.

    vLLM's setting only prepares the profiler. The log has no request to start the profiler before
    the server shut down, so no trace was written.
    """
    prepared, shut_down = seen.find(PREPARED), seen.find(SHUT_DOWN)
    if not (prepared and shut_down) or seen.find(*ASKED) or seen.incidents:
        return None
    remedy = "Send POST /start_profile before your requests, and POST /stop_profile after them."
    return warning([*prepared, *shut_down], [remedy])


REQUEST_FAILED = ('/start_profile HTTP/1.1" 500', '/stop_profile HTTP/1.1" 500')


@check("wrapper.request-failed", messages=REQUEST_FAILED, role="outcome")
def request_failed(seen: Snapshot) -> Finding | None:
    """The server failed to start or to stop its profile.

    It answered the request with status 500. The reason is usually in the log of a worker.
    """
    failed = seen.find(*REQUEST_FAILED)
    if not failed or any(incident.owner for incident in seen.incidents):
        return None
    remedy = "Give profdoctor explain the complete log of the server and the logs of its workers."
    check_step = next_step(
        "To test the profiler alone, run this on that machine:", "profdoctor check"
    )
    return warning(failed, [remedy, check_step])
