"""Decoding, on files that the tests make."""

import io
import os
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms

from nscl_nl.media.photo import UnreadablePhoto, open_photo

pillow_heif.register_heif_opener()
STORED_AS = {  # what a camera stores, for each orientation tag
    1: None,
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def picture(width=128, height=96):
    """Grey, with a red top-left corner and a blue top-right one."""
    image = Image.new("RGB", (width, height), (120, 120, 120))
    image.paste((200, 40, 40), (0, 0, width // 2, height // 2))
    image.paste((40, 40, 200), (width // 2, 0, width, height // 2))
    return image


def assert_shows(path, expected, tolerance=6):
    photo = open_photo(path)
    assert photo.size == expected.size
    assert np.abs(np.asarray(photo.image, float) - np.asarray(expected.convert("RGB"))).mean() < tolerance


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *((kind, "RGB", {}) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF")),
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "L", {}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("L", (32, 24))]}),  # Ultra HDR's layout
    ],
    ids=str,
)
def test_formats_under_a_wrong_name(tmp_path, kind, mode, options):
    picture().convert(mode).save(tmp_path / "photo.CR2", kind, **options)
    assert_shows(tmp_path / "photo.CR2", picture().convert(mode))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_orientation_comes_out_upright(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = picture() if orientation == 1 else picture().transpose(STORED_AS[orientation])
    stored.save(tmp_path / "photo", kind, exif=exif.tobytes())
    assert_shows(tmp_path / "photo", picture())


def test_raw_is_turned_once(tmp_path):
    mosaic = np.full((400, 600), 500, np.uint16)
    mosaic[:, :300] = 3500
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50717, "H", 1, 4095),
        (274, "H", 1, 6),
    ]
    tifffile.imwrite(tmp_path / "shot.DNG", mosaic, photometric="cfa", extratags=tags, metadata=None)
    photo = open_photo(tmp_path / "shot.DNG")
    top, bottom = np.split(np.asarray(photo.image), 2)
    assert photo.size == (400, 600)
    assert top.mean() > bottom.mean() + 50


def test_a_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    picture().save(tmp_path / "a.png", icc_profile=swapped)
    assert_shows(tmp_path / "a.png", Image.merge("RGB", picture().split()[::-1]))


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_is_scaled(tmp_path, bits):
    grey = picture().convert("L").point(lambda value: 2 * value)
    Image.fromarray(np.asarray(grey).astype(np.uint16) << (bits - 8)).save(tmp_path / "a.png")
    assert_shows(tmp_path / "a.png", grey, tolerance=2)


def test_transparency_is_flattened_on_white(tmp_path):
    Image.new("RGBA", (20, 20), (255, 0, 0, 0)).save(tmp_path / "a.png")
    assert_shows(tmp_path / "a.png", Image.new("RGB", (20, 20), "white"))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2019:07:04 10:30:00", datetime(2019, 7, 4, 10, 30)),
        ("    :  :     :  :  ", None),
        ("0000:00:00 00:00:00", None),
        ("", None),
    ],
)
def test_capture_dates(tmp_path, written, expected):
    exif = Image.Exif()
    exif[ExifTags.Base.DateTime] = "2024:01:01 00:00:00"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = written
    picture().save(tmp_path / "a.jpg", exif=exif)
    assert open_photo(tmp_path / "a.jpg").taken == expected


def noisy_jpeg():
    Image.effect_noise((256, 256), 60).convert("RGB").save(packed := io.BytesIO(), "JPEG")
    return packed.getvalue()


def test_a_slightly_truncated_jpeg_is_read(tmp_path):
    (tmp_path / "a.jpg").write_bytes(noisy_jpeg()[:-900])
    assert open_photo(tmp_path / "a.jpg").size == (256, 256)


def png_claiming(width, height):
    Image.new("L", (1, 1)).save(packed := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + packed.getvalue()[24:29]
    return packed.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + packed.getvalue()[33:]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>", "damaged"),
        (noisy_jpeg()[:2000], "half"),
        (png_claiming(20_000, 14_000), "megapixels"),
        (png_claiming(90_000, 90_000), "megapixels"),
    ],
    ids=["empty", "text", "stub", "large", "vast"],
)
def test_unreadable_files_give_their_reason(tmp_path, content, reason):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadablePhoto, match=reason):
        open_photo(tmp_path / "a.jpg")


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="reads Linux's peak memory figure")
def test_200_megapixels_decode_in_little_memory(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    script = (
        "import sys, pathlib; from nscl_nl.media.photo import open_photo;"
        "print(open_photo(pathlib.Path(sys.argv[1])).size[0],"
        " open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    width, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.jpg"]).split())
    assert width == 16320
    assert kilobytes < 180_000  # the full image alone would be 200 MB
