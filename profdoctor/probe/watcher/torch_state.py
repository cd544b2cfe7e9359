"""Read the state that torch keeps for another thread. Each operator of that thread changes it.

torch has no interface for this, and a hook on operators would change the times of the profile. So
this reads the thread-local storage of torch's library, from where glibc keeps it. All reads go
through /proc/self/mem, where a wrong address gives an error and cannot crash the program.
"""

from __future__ import annotations

import os
import struct
import sys
from contextlib import suppress
from ctypes import CDLL, byref, c_size_t, c_void_p
from os.path import dirname, join
from threading import get_ident
from typing import Any, NamedTuple

from . import system

RTLD_DI_TLS_MODID, RTLD_DI_TLS_DATA = 9, 10  # the requests of dlinfo(3)
PT_TLS = 7
PROGRAM_HEADER = struct.Struct("I36xQ8x")  # of a 64-bit ELF file: its type, and its size in memory
WORD, TABLE_ROW = 8, 16
LARGEST_THREAD_RECORD = 4096
INT_MAX = 2**31 - 1
INT_MAX_BYTES, THREE_INTS = struct.pack("i", INT_MAX), struct.Struct("3i")


class Layout(NamedTuple):
    """glibc gives each thread a table, with the address of its storage for each library."""

    table: int  # where a thread's record has the address of that table
    row: int  # of torch's library
    size: int  # of its storage


_layout: Layout | None = None


def state_of(thread_id: int) -> bytes | None:
    """Return b"" if the thread has never used torch, and None if this system does not tell."""
    if _layout is None:
        return None
    return _memory_at(_storage_of(thread_id, _layout), _layout.size)


def has_run_operators(state: bytes) -> bool:
    return INT_MAX_BYTES in state


def operators_in(state: bytes) -> int:
    """How many operators the thread has run since it began, or since its last backward pass.

    RecordFunction counts them down from INT_MAX, and keeps INT_MAX itself in the next number.
    """
    place = state.find(INT_MAX_BYTES)
    if place < 4:
        return 0
    before, _, after = THREE_INTS.unpack_from(state + bytes(4), place - 4)
    return int(INT_MAX - before) if after != INT_MAX and before > INT_MAX // 2 else 0


def _storage_of(thread_id: int, layout: Layout) -> int:
    table = _word_at(thread_id + layout.table)
    rows = _word_at(table - TABLE_ROW)
    return _word_at(table + TABLE_ROW * layout.row) if layout.row <= rows else 0


def find_library(torch: Any) -> None:
    """Call this on the thread that has imported torch."""
    global _layout
    if sys.platform != "linux":
        return
    library = join(dirname(torch.__file__ or ""), "lib", "libtorch_cpu.so")
    with suppress(OSError, AttributeError, StopIteration, struct.error):
        handle = CDLL(library, os.RTLD_NOLOAD)._handle
        row, own = _ask_loader(handle, RTLD_DI_TLS_MODID), _ask_loader(handle, RTLD_DI_TLS_DATA)
        size = _storage_size(library)
        # The table's place depends on the processor, so find it from this thread's own storage.
        layouts = (Layout(place, row, size) for place in range(0, LARGEST_THREAD_RECORD, WORD))
        _layout = next(each for each in layouts if own and _storage_of(get_ident(), each) == own)


def _ask_loader(handle: int, request: int) -> int:
    answer = c_size_t()
    CDLL(None).dlinfo(c_void_p(handle), request, byref(answer))
    return answer.value


def _storage_size(library: str) -> int:
    start = system.read(library, 4096)
    offset, count = struct.unpack_from("32xQ16xH", start)
    headers = PROGRAM_HEADER.iter_unpack(start[offset : offset + count * PROGRAM_HEADER.size])
    return int(next(size for kind, size in headers if kind == PT_TLS))


def _word_at(address: int) -> int:
    return int.from_bytes(_memory_at(address, WORD), sys.byteorder)


def _memory_at(address: int, size: int) -> bytes:
    try:
        return system.read("/proc/self/mem", size, address)
    except (OSError, OverflowError):
        return b""
