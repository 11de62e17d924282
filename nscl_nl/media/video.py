"""A video's frames, and what its container says of the recording. The work is bounded for any file."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from nscl_nl.media.decoding import Photo, Undecodable
from nscl_nl.media.formats import MOST_FRAMES, is_video

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream
    from av.container import InputContainer

__all__ = ["Recording", "frame", "is_video", "moments", "opened", "recording", "seconds", "upright"]

SECONDS_PER_SAMPLE = 2
# A frame is decoded onwards from the keyframe before it. That may take so many frames, or so many pixels in all.
MOST_DECODED, MOST_DECODED_PIXELS = 600, 250 * 1920 * 1080
MOST_MEASURED = 200_000  # packets read to find the length of a video that does not state it: about two hours
LONGEST = 7 * 24 * 3600  # seconds; a longer length comes from a damaged header
LARGEST_FRAME = 8192 * 8192  # pixels
SEEK_EARLIER = (0, 1, 4, 16)  # seconds, tried in turn: in a camcorder's stream a seek lands between keyframes
USUAL_RATE = 30  # frames a second, where the file does not say
ROUNDING = 0.001  # of a moment, in seconds
# FFmpeg also reads playlists, which would have it open other files and addresses.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf"
UNSET_CLOCK_YEAR = 1970  # a recorder with no clock writes the start of 1904 or of this year
DAMAGED = "damaged, or not in a video format"

_ISO_6709 = re.compile(r"([-+]\d{1,2}(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)")


@dataclass(frozen=True)
class Recording:
    taken: datetime | None  # by the recorder's own clock where the file gives that, and else in UTC
    position: tuple[float, float] | None  # latitude and longitude
    make: str
    model: str


@contextmanager
def opened(file: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    options = {"format_whitelist": CONTAINERS, "max_pixels": str(LARGEST_FRAME)}
    file.open("rb").close()  # FFmpeg gives the same errors for damage as for a file that is out of reach
    try:
        with av.open(f"file:{file}", "r", options=options) as container:
            if not (stream := container.streams.best("video")):
                raise Undecodable("it has no picture")
            assert isinstance(stream, av.VideoStream)
            if not stream.codec_context:
                raise Undecodable("its video codec is not one that can be read")
            yield container, stream
    except av.FFmpegError as error:
        raise Undecodable(DAMAGED) from error


def _time(stream: "VideoStream", stamp: int | None) -> float:
    """A stream's time stamp as seconds from its start."""
    return float(((stamp or 0) - (stream.start_time or 0)) * (stream.time_base or 0))


def _start_of(packet: "Packet", stream: "VideoStream") -> float:
    return _time(stream, packet.dts if packet.pts is None else packet.pts)


def _from_keyframe(container: "InputContainer", stream: "VideoStream", moment: float) -> Iterator["Packet"]:
    """The packets from a keyframe at or before a moment, for as long as they can be read."""
    import av

    with suppress(av.FFmpegError):
        for earlier in SEEK_EARLIER:
            offset = int((moment + ROUNDING - earlier) / (stream.time_base or 1))
            with suppress(av.FFmpegError):  # a file that has lost its index is read from where it stands
                container.seek((stream.start_time or 0) + offset, stream=stream)
            packets = container.demux(stream)
            if (first := next(packets, None)) is None or (not first.size and not earlier and stream.frames):
                return  # the index names a frame that the file has lost
            keyframe = next((each for each in chain([first], islice(packets, MOST_DECODED)) if each.is_keyframe), None)
            if keyframe is not None and (_start_of(keyframe, stream) <= moment + ROUNDING or earlier > moment):
                yield from chain([keyframe], packets)
                return


def _length(container: "InputContainer", stream: "VideoStream") -> float:
    import av

    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration:
        return container.duration / av.time_base
    packets = islice(container.demux(stream), MOST_MEASURED)
    return max((_time(stream, packet.pts) for packet in packets if packet.pts), default=0)


def _most_decoded(stream: "VideoStream") -> int:
    return min(MOST_DECODED, MOST_DECODED_PIXELS // max(stream.codec_context.width * stream.codec_context.height, 1))


def seconds(file: Path) -> float:
    with opened(file) as (container, stream):
        return _length(container, stream)


def moments(file: Path) -> list[float]:
    """The seconds at which a video is sampled: evenly spread, but none too far after a keyframe. Nothing is decoded."""
    found = set()
    with opened(file) as (container, stream):
        length = min(max(_length(container, stream), 0), LONGEST)
        count = min(max(math.ceil(length / SECONDS_PER_SAMPLE), 1), MOST_FRAMES)
        reach = float((_most_decoded(stream) - 1) / (stream.average_rate or USUAL_RATE))
        for wanted in ((k + 0.5) * length / count for k in range(count)):
            if (keyframe := next(_from_keyframe(container, stream, wanted), None)) is not None:
                found.add(round(max(min(wanted, _start_of(keyframe, stream) + reach), 0), 2))
    return sorted(found) or [0.0]  # a file that is cut short may still have its beginning


def _showing(container: "InputContainer", stream: "VideoStream", moment: float) -> "VideoFrame":
    """The frame that is on the screen at a moment, or the nearest to it that can be decoded."""
    import av

    shown = None
    for packet in islice(_from_keyframe(container, stream, moment), _most_decoded(stream)):
        with suppress(av.FFmpegError):  # the frames after a damaged one may be whole
            for decoded in stream.decode(packet):
                if _time(stream, decoded.pts) > moment + ROUNDING:
                    return shown or decoded
                shown = decoded
    if not shown:
        raise Undecodable(DAMAGED)
    return shown


def upright(shown: "VideoFrame", stream: "VideoStream", pixels: int) -> Photo:
    """A frame as a player shows it, reduced to about `pixels`."""
    width, height = round(shown.width * (stream.sample_aspect_ratio or Fraction(1))), shown.height
    shrink = max(1.0, math.sqrt(width * height / pixels))
    image = shown.to_image(width=math.ceil(width / shrink), height=math.ceil(height / shrink), interpolation="AREA")
    quarter_turns = round(shown.rotation / 90) % 4  # anticlockwise
    turned = image.rotate(90 * quarter_turns, Image.Resampling.NEAREST, expand=True)
    return Photo(turned, (height, width) if quarter_turns % 2 else (width, height))


def frame(file: Path, moment: float, pixels: int) -> Photo:
    with opened(file) as (container, stream):
        return upright(_showing(container, stream, moment), stream, pixels)


def _first_date(*texts: str) -> datetime | None:
    for text in texts:
        with suppress(ValueError):
            if (taken := datetime.fromisoformat(text)).year > UNSET_CLOCK_YEAR:
                return taken.replace(tzinfo=None, microsecond=0)
    return None


def _recording(container: "InputContainer") -> Recording:
    prefixes = re.compile(r"^com\.(?:apple\.quicktime|android)\.")
    # FFmpeg joins the values of a tag that is written twice.
    tags = {prefixes.sub("", name.lower()): text.partition(";")[0] for name, text in container.metadata.items()}
    position = None
    if found := _ISO_6709.match(tags.get("location.iso6709") or tags.get("location", "")):
        latitude, longitude = map(float, found.groups())
        if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:  # zeros mean that it had no fix
            position = latitude, longitude
    taken = _first_date(*(tags.get(name, "") for name in ("creationdate", "date", "creation_time")))
    return Recording(taken, position, tags.get("make") or tags.get("manufacturer", ""), tags.get("model", ""))


def recording(file: Path) -> Recording:
    with opened(file) as (container, _):
        return _recording(container)
