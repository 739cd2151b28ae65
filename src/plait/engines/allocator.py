"""Have glibc use large blocks of memory again.

It returns each block over 32 MB to the system. Whisper's decoder takes several for every chunk of
speech, and so spends time on page faults. The cure holds for a whole process, so it is
applied only to plait's own: the commands and Ray's workers.
"""

import ctypes
import platform

# Each variable, with its number for `mallopt` and its value. Only the main arena holds such blocks.
_SETTINGS = {
    "MALLOC_ARENA_MAX": (-8, 1),
    "MALLOC_MMAP_MAX_": (-4, 0),
    "MALLOC_TRIM_THRESHOLD_": (-1, 256 << 20),
}
ENVIRONMENT = {name: str(value) for name, (_, value) in _SETTINGS.items()}  # for a new process


def reuse_memory() -> None:
    """For this process, before it has started a thread."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in _SETTINGS.values():
            ctypes.CDLL(None).mallopt(parameter, value)
