"""A profile that was not asked to record the device that the program uses."""

from collections.abc import Mapping

from msgspec.structs import replace

from profdoctor.extend import (
    Backend,
    Finding,
    Profile,
    ProfileCase,
    Remedy,
    Severity,
    finding,
    note,
    rule,
    tr,
    words_of,
)

from .common import change_code, failure, with_activities

say = words_of(__name__)


@rule("profile.device-left-out", with_backends=True)
def device_left_out(seen: ProfileCase, backends: Mapping[str, Backend]) -> Finding | None:
    profile = seen.profile
    backend = _backend_of(profile.busy_devices, backends)
    is_timed_the_old_way = "use_device" in profile.options and profile.activities == ["CPU"]
    if not backend or profile.kernels:
        return None
    if profile.device in profile.busy_devices or is_timed_the_old_way:
        return None
    asked = tr(" and ").join(profile.activities)
    text = say("asked-for-others", place=profile.place, activities=asked, device=backend.device)
    remedy = _record_the_device(profile, backend)
    severity: Severity = "error" if profile.wants_kernels else "warning"
    return finding(severity, [failure(text)], [remedy], subject=profile.place)


@rule("profile.device-not-recorded", with_backends=True)
def device_not_recorded(seen: ProfileCase, backends: Mapping[str, Backend]) -> Finding | None:
    profile = seen.profile
    backend = _backend_of(profile.used_devices, backends)
    if not (backend and profile.counted and profile.activities == ["CPU"]):
        return None
    if profile.kernels or profile.busy_devices or "use_device" in profile.options:
        return None
    remedy = _record_the_device(profile, backend)
    remedy = replace(remedy, text=say("only-if-used", fix=remedy.text))
    text = say("not-recorded", place=profile.place, device=backend.device)
    return note([text], [remedy], subject=profile.place)


def _backend_of(devices: list[str], backends: Mapping[str, Backend]) -> Backend | None:
    return next((b for b in backends.values() if b.device in devices and b.activity), None)


def _record_the_device(profile: Profile, backend: Backend) -> Remedy:
    if "torch_profiler" in backend.features and backend.build:
        own = replace(profile, package=backend.build.extension, library="")
        name = backend.device.upper()
        text = say("use-own-profiler", package=own.package, activity=name)
        return change_code(text, with_activities(own, ["CPU", name]))
    text = say("add-activity", activity=backend.activity)
    return change_code(text, with_activities(profile, ["CPU", str(backend.activity)]))
