"""Reading a stream on a thread of its own, so that a slow consumer never stalls the sender."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf
from threading import Condition, Thread
from time import monotonic
from typing import NamedTuple

import av

#: The reader waits when it is this far ahead of the consumer, in seconds of video or in bytes.
MAX_BUFFERED_SECONDS, MAX_BUFFERED_BYTES = 30.0, 256 << 20
#: A source is live once it has not gained `LEAD_TOLERANCE` seconds on the clock for this long.
LIVE_DETECTION_SECONDS, LEAD_TOLERANCE = 1.0, 0.2
#: Packets that arrive in a burst, as HLS segments do, fall due at this multiple of real time.
CATCH_UP_SPEED = 2.0


class _Entry(NamedTuple):
    packet: av.Packet
    media_time: float
    due_time: float


class PacketBuffer:
    """Queues packets as they arrive, and measures how far the consumer lags behind a live source.

    A recording arrives faster than real time, or ends at once. It is never late.

    Args:
        packets: Each packet with its time in the video, in seconds.
        is_live: Overrides the detection.
    """

    def __init__(
        self, packets: Iterable[tuple[av.Packet, float]], is_live: bool | None = None
    ) -> None:
        self._is_live = is_live
        self._entries: deque[_Entry] = deque()
        self._byte_count = 0
        self._condition = Condition()
        self._is_stopped = self._has_ended = False
        self._error: Exception | None = None
        self._max_lead, self._last_gain_time = -inf, inf
        self._current_due_time = inf
        self._thread = Thread(target=self._read_packets, args=(packets,), daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[av.Packet]:
        while True:
            with self._condition:
                self._condition.wait_for(
                    lambda: self._entries or self._has_ended or self._is_stopped
                )
                if self._is_stopped or not self._entries:
                    break
                entry = self._pop_entry()
            self._current_due_time = entry.due_time
            yield entry.packet
        if self._error is not None:
            raise self._error

    def get_delay(self) -> float:
        """Return the seconds since the last consumed packet fell due, or 0 for a recording."""
        now = monotonic()
        is_live = self._is_live
        if is_live is None:
            is_live = not self._has_ended and self._is_real_time(now)
        return max(now - self._current_due_time, 0.0) if is_live else 0.0

    def skip_to_keyframe(self) -> int:
        """Discard the packets before the last keyframe that is due, and return their count."""
        with self._condition:
            now = monotonic()
            keyframe_indices = (
                index
                for index, entry in enumerate(self._entries)
                if entry.packet.is_keyframe and entry.due_time <= now
            )
            skipped_count = max(keyframe_indices, default=0)
            for _ in range(skipped_count):
                self._pop_entry()
        return skipped_count

    def stop(self) -> None:
        """End the iteration. This may be called from a signal handler."""
        with self._condition:
            self._is_stopped = True
            self._condition.notify_all()

    def join(self, timeout: float) -> bool:
        """Wait for the reader thread, and return whether it has exited."""
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _pop_entry(self) -> _Entry:
        entry = self._entries.popleft()
        self._byte_count -= entry.packet.size
        self._condition.notify_all()
        return entry

    def _is_real_time(self, now: float) -> bool:
        return now - self._last_gain_time > LIVE_DETECTION_SECONDS

    def _is_full(self) -> bool:
        entries = self._entries
        seconds = entries[-1].media_time - entries[0].media_time if entries else 0.0
        return seconds > MAX_BUFFERED_SECONDS or self._byte_count > MAX_BUFFERED_BYTES

    def _read_packets(self, packets: Iterable[tuple[av.Packet, float]]) -> None:
        due_time, previous_media_time = -inf, 0.0
        try:
            for packet, media_time in packets:
                now = monotonic()
                if media_time - now > self._max_lead + LEAD_TOLERANCE:
                    self._max_lead, self._last_gain_time = media_time - now, now
                due_time = max(now, due_time + (media_time - previous_media_time) / CATCH_UP_SPEED)
                previous_media_time = media_time
                with self._condition:
                    self._entries.append(_Entry(packet, media_time, due_time))
                    self._byte_count += packet.size
                    self._condition.notify_all()
                    # A waiting reader hides the source's speed, so the decision is final.
                    if self._is_live is None and self._is_full():
                        self._is_live = self._is_real_time(now)
                    self._condition.wait_for(lambda: self._is_stopped or not self._is_full())
                    if self._is_stopped:
                        return
        except Exception as error:  # The consumer's thread raises it.
            self._error = error
        finally:
            with self._condition:
                self._has_ended = True
                self._condition.notify_all()
