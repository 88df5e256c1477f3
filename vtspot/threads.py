"""The number of threads that this process may use for decoding and inference."""

import os
import sys

import cv2

_thread_limit: int | None = None


def get_cpu_count() -> int:
    """Return the number of usable CPUs. Unlike Python's count, it respects a container's quota."""
    return cv2.getNumberOfCPUs()


def get_thread_count() -> int:
    """Return the limit from :func:`limit_threads`, or else the CPU count."""
    # OpenCV cannot store the limit: its macOS backend ignores `setNumThreads`.
    return _thread_limit or get_cpu_count()


def limit_threads(thread_count: int) -> None:
    """Limit OpenCV, torch, graphs and new decoders to `thread_count` threads each."""
    global _thread_limit
    _thread_limit = thread_count
    cv2.setNumThreads(thread_count if thread_count > 1 else 0)  # 0 is serial on every backend.
    # torch reads this variable when it is imported.
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(thread_count)
