"""The profiles of this process. Only a few are stored for each line of the program."""

from __future__ import annotations

import dataclasses
import os

from .boot import Watch
from .files import Files
from .follower import Follower
from .measures import distributed_rank, place_of
from .records import PROFILE_SUFFIX, ProfileRecord, shape_of

MOST_LINES = 200
LATEST_PER_LINE = 8
KINDS_PER_LINE = 8


class Registry:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._files: Files | None = None
        # The key is an id, because a weak reference is already dead when `__del__` stops a
        # profiler.
        self._by_id: dict[int, Follower] = {}
        self._latest: dict[str, list[Follower]] = {}
        self._kinds: dict[str, dict[object, Follower]] = {}
        self._first: Follower | None = None
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget_the_parent)

    @property
    def files(self) -> Files:
        """Created on first use, so a process that makes no profile writes no record."""
        if self._files is None:
            self._files = Files(self._watch)
            self._files.save_process()
        return self._files

    def add(self, profiler: object, package: str) -> None:
        place = place_of(profiler, package)
        record = ProfileRecord(place.file, place.line, place.library, package, distributed_rank())
        follower = Follower(profiler, record, None if place.is_internal else self.files)
        self._by_id.pop(id(profiler), None)
        if follower.place not in self._latest and len(self._latest) >= MOST_LINES:
            self._count_as_unfollowed()
            return
        self._by_id[id(profiler)] = follower
        latest = self._latest.setdefault(follower.place, [])
        latest.append(follower)
        if len(latest) > LATEST_PER_LINE:
            self._stop_following(latest.pop(0))

    def add_part(self, part: object, profile: object) -> None:
        """`part` does some of a profile's work, so record its calls for that profile."""
        self._by_id.pop(id(part), None)
        if follower := self.find(profile):
            self._by_id[id(part)] = follower

    def remove_part(self, part: object) -> None:
        self._by_id.pop(id(part), None)

    def find(self, profiler: object) -> Follower | None:
        follower = self._by_id.get(id(profiler))
        if follower and follower.files and follower.files is not self._files:  # made before a fork
            follower.files, follower.name = self.files, self.files.new_name(PROFILE_SUFFIX)
            self._latest.setdefault(follower.place, []).append(follower)
        return follower

    def followers(self) -> list[Follower]:
        return [follower for latest in list(self._latest.values()) for follower in latest]

    def preparing(self, follower: Follower) -> None:
        """Record that a profile begins a cycle. All profiles of a process share one profiler."""
        for other in self.followers():
            if other.uses_the_profiler and other is not follower:
                other.record.inner_profile = follower.place
                follower.record.outer_profile = other.place
                other.uses_the_profiler = other.skips_measuring = False
                other.save()
        if follower.record.package == "torch":
            if self._first is None:
                self._first = follower
            elif self._first is not follower and self._first.record.activities == ["CPU"]:
                follower.record.cpu_only_first = self._first.place
        follower.preparing()

    def _stop_following(self, follower: Follower) -> None:
        """Stop following a profile. Of a line's similar profiles, store one with a count."""
        for key, each in list(self._by_id.items()):
            if each is follower:
                del self._by_id[key]
        if follower.files is None:
            return
        kinds = self._kinds.setdefault(follower.place, {})
        shape = shape_of(dataclasses.asdict(follower.record))
        if shape not in kinds and len(kinds) < KINDS_PER_LINE:
            kinds[shape] = follower
            return
        if shape in kinds:
            kinds[shape].record.count += 1
            kinds[shape].save()
        else:
            self._count_as_unfollowed()
        follower.files.remove(follower.name)
        for cycle in follower.record.cycles:
            if cycle.copy:
                follower.files.remove(cycle.copy)

    def _count_as_unfollowed(self) -> None:
        self.files.process.unfollowed += 1
        self.files.save_process()

    def _forget_the_parent(self) -> None:
        """After a fork, forget the parent's started profiles. The child may start the others."""
        self._by_id = {key: f for key, f in self._by_id.items() if f.record.state == "made"}
        self._files, self._latest, self._kinds = None, {}, {}
