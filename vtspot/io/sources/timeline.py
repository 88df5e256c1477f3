"""One continuous clock for a video whose timestamps jump or restart."""

import av

#: A longer forward step in MPEG-TS or PS is a clock jump, not a gap in the signal (as in FFmpeg).
MAX_FORWARD_STEP = 10.0
#: A longer backward step, in seconds, is a clock restart.
MAX_BACKWARD_STEP = 0.1


class Timeline:
    """Shifts video packets so that playback continues without a gap at each discontinuity.

    Attributes:
        origin: The timestamp at which playback starts, in seconds.
        offsets: The seconds added to the timestamps, one value for each run of a continuous clock.
        end: The latest end of any packet so far, in seconds after `origin`.
    """

    def __init__(self, origin: float) -> None:
        self.origin = origin
        self.offsets = [0.0]
        self.end = 0.0
        self._next_dts: float | None = None
        self._is_restart_pending = False

    def restart(self) -> None:
        """Treat the next packet as a discontinuity, whatever its timestamps."""
        self._is_restart_pending = True

    def shift_packet(self, packet: av.Packet, default_duration: float, may_jump: bool) -> None:
        """Correct the timestamps of `packet` in place.

        Args:
            default_duration: Seconds, for a packet that has no duration.
            may_jump: The container format allows discontinuities. Other formats' forward steps
                are real time, and only a keyframe restarts their clock.
        """
        time_base = float(packet.time_base)
        timestamps = [value for value in (packet.dts, packet.pts) if value is not None]
        if not timestamps:
            return
        dts, pts = timestamps[0] * time_base, timestamps[-1] * time_base
        if may_jump and not 0 <= pts - dts <= MAX_FORWARD_STEP:
            # FFmpeg fills in a missing pts from a later packet, which may be past a jump.
            packet.pts, pts = None, dts
        # An edit list's discarded packets overlap the earlier ones by design.
        if self._next_dts is not None and not packet.is_discard:
            step = dts + self.offsets[-1] - self._next_dts
            is_restart = step < -MAX_BACKWARD_STEP and (may_jump or packet.is_keyframe)
            is_jump = step > MAX_FORWARD_STEP and may_jump
            if self._is_restart_pending or is_restart or is_jump:
                self.offsets.append(max(self._next_dts - dts, self.origin + self.end - pts))
        self._is_restart_pending = False
        offset = self.offsets[-1]
        duration = (packet.duration or 0) * time_base or default_duration
        if packet.dts is not None:
            # A long frame's duration may reach past the next packet's timestamp.
            self._next_dts = dts + offset + min(duration, MAX_BACKWARD_STEP)
            packet.dts += round(offset / time_base)
        if packet.pts is not None:
            packet.pts += round(offset / time_base)
        self.end = max(self.end, pts + offset + duration - self.origin)
