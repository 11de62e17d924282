"""A video in a form that browsers play, for the formats that they do not, such as AVI or HEVC."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av

from nscl_nl.media import video

LONGEST_SIDE = 960  # in pixels, which one core encodes faster than it plays
BITS_A_SECOND = 3_000_000
ENCODER_OPTIONS = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0"}
SAMPLE_RATE = 48_000  # Opus's own
MILLISECOND = Fraction(1, 1000)


class _Pipe:
    """It cannot seek, so the muxer writes a stream that plays as it arrives."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def as_webm(file: Path, start: float) -> Iterator[bytes]:
    """From `start` seconds on, converted only as fast as it is read. It ends where damage begins."""
    pipe = _Pipe()
    with video.opened(file) as (source, pictures), av.open(pipe, "w", "webm") as output:
        size = video.frame(file, start, LONGEST_SIDE**2).size
        shrink = max(1, max(size) / LONGEST_SIDE)
        width, height = (max(2, round(side / shrink / 2) * 2) for side in size)
        encoder = output.add_stream("libvpx", None, ENCODER_OPTIONS, width=width, height=height, bit_rate=BITS_A_SECOND)
        assert isinstance(encoder, av.VideoStream)
        encoder.codec_context.time_base = MILLISECOND
        sounds = [stream for stream in source.streams.audio if stream.codec_context][:1]
        sound_encoder = output.add_stream("libopus", SAMPLE_RATE, layout="stereo") if sounds else None
        begin, last = start + float((pictures.start_time or 0) * (pictures.time_base or 0)), -1
        with suppress(av.FFmpegError):  # A file that cannot seek is decoded from its beginning.
            source.seek(int(begin * av.time_base))
        with suppress(av.FFmpegError):
            for frame in source.decode(pictures, *sounds):
                assert isinstance(frame, av.VideoFrame | av.AudioFrame)
                if frame.time is None or frame.time < begin:
                    continue
                if isinstance(frame, av.VideoFrame):
                    upright = av.VideoFrame.from_image(video.upright(frame, pictures, LONGEST_SIDE**2).image)
                    last = max(last + 1, round((frame.time - begin) / MILLISECOND))
                    upright.pts, upright.time_base = last, MILLISECOND
                    output.mux(encoder.encode(upright))
                elif sound_encoder and frame.time_base:
                    frame.pts = round((frame.time - begin) / frame.time_base)
                    output.mux(sound_encoder.encode(frame))
                if part := pipe.taken():
                    yield part
        output.mux(encoder.encode())
        if sound_encoder:
            output.mux(sound_encoder.encode())
    yield pipe.taken()
