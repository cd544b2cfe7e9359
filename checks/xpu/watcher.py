"""Note that a profile contains a graph's capture, which PTI does not record.

This file runs in the user's program.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from profdoctor.probe.watcher.hooks import Hooks


def hook_graphs(hooks: Hooks, module: Any) -> None:
    def note_capture(graph: object) -> None:
        for follower in hooks.registry.followers():
            if follower.record.state == "recording":
                follower.record.has_capture = True

    for name in ("capture_begin", "capture_end"):
        hooks.call_before(module.XPUGraph, name, note_capture)


HOOKS = {"torch.xpu.graphs": hook_graphs}
