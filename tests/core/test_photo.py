"""Decoding, on files that the tests make."""

import io
import os
import random
import struct
import subprocess
import sys
import zlib
from datetime import datetime

import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401 (it registers its format)
import pytest
import rawpy
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from nscl_nl.media import decoding, jpeg_xl
from nscl_nl.media.photo import UnreadablePhoto, is_photo, open_photo
from nscl_nl.media.tag_blocks import read_embedded
from nscl_nl.media.timestamps import written_time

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


def noise(side, spread):
    values = np.random.default_rng(0).normal(128, spread, (side, side))
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def assert_shows(path, expected, tolerance=6):
    photo = open_photo(path)
    assert photo.size == expected.size
    expected = expected.convert("RGB").resize(photo.image.size)
    assert np.abs(np.asarray(photo.image, float) - np.asarray(expected)).mean() < tolerance


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *((kind, "RGB", {}) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF", "JXL")),
        ("JXL", "L", {"use_container": True}),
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


TAKEN = datetime(2019, 7, 4, 10, 30)


def packed(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def dated_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{TAKEN:%Y:%m:%d %H:%M:%S}"
    return exif.tobytes()


def write_raw(path, preview=None, compression=None, monochrome=False, dng=True):
    """As cameras lay it out: a 160 by 120 thumbnail first, then a 1500 by 1000 sensor and perhaps a JPEG preview."""
    first = [(36867, "s", 0, f"{TAKEN:%Y:%m:%d %H:%M:%S}"), *([(50706, "B", 4, (1, 4, 0, 0))] if dng else [])]
    mosaic = [] if monochrome else [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    sensor = np.full((1000, 1500), 500, np.uint16)
    sensor[:, :750] = 3500
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(np.zeros((120, 160, 3), np.uint8), subfiletype=1, subifds=1, extratags=first, metadata=None)
        tiff.write(sensor, photometric="cfa", extratags=[*mosaic, (50717, "H", 1, 4095)], metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tags = tiff.pages[0].pages[0].tags
        tags["Compression"].overwrite(compression or 1)
        tags["PhotometricInterpretation"].overwrite(34892 if monochrome else 32803)
    if preview:
        path.write_bytes(path.read_bytes() + packed(preview, "JPEG"))


def taken(path):
    return written_time(read_embedded(path).taken)


JPEG_XL_COMPRESSION = 52546


@pytest.mark.parametrize("name", ["a.dng", "a.raw", "a.fff", "a.mos", "a.tif"])
@pytest.mark.parametrize("monochrome", [False, True])
def test_a_raw_file_is_never_read_from_its_thumbnail(tmp_path, name, monochrome):
    write_raw(tmp_path / name, monochrome=monochrome)
    photo = open_photo(tmp_path / name)
    left, right = np.array_split(np.asarray(photo.image), 2, axis=1)
    assert (photo.size, taken(tmp_path / name)) == ((1500, 1000), TAKEN)
    assert left.mean() > right.mean() + 50


@pytest.mark.parametrize("dng", [True, False], ids=["a known camera", "an unknown one"])
def test_sensor_data_that_cannot_be_unpacked_gives_the_preview_or_a_reason(tmp_path, dng):
    write_raw(tmp_path / "a.nef", picture(1500, 1000), JPEG_XL_COMPRESSION, dng=dng)
    assert_shows(tmp_path / "a.nef", picture(1500, 1000))
    assert taken(tmp_path / "a.nef") == TAKEN
    write_raw(tmp_path / "b.nef", picture(160, 120), JPEG_XL_COMPRESSION, dng=dng)
    with pytest.raises(UnreadablePhoto, match="no usable preview"):
        open_photo(tmp_path / "b.nef")


def with_preview(monkeypatch, extract):
    """LibRaw finds previews only in real cameras' layouts, so this stands in for that one step."""

    class Raw(rawpy.RawPy):
        extract_thumb = extract

    monkeypatch.setattr(rawpy, "RawPy", Raw)
    monkeypatch.setattr(rawpy._rawpy, "RawPy", Raw)


def test_a_cropped_preview_keeps_its_shape(tmp_path, monkeypatch):
    write_raw(tmp_path / "a.dng")
    with_preview(monkeypatch, lambda _: rawpy.Thumbnail(rawpy.ThumbFormat.JPEG, packed(picture(960, 540), "JPEG")))
    assert open_photo(tmp_path / "a.dng").size == (1500, 844)


def test_a_preview_in_h265_is_passed_over(tmp_path, monkeypatch):
    def h265(_):
        raise NotImplementedError("thumb type: 4")

    write_raw(tmp_path / "a.cr3")
    with_preview(monkeypatch, h265)
    assert open_photo(tmp_path / "a.cr3").size == (1500, 1000)


@pytest.mark.parametrize("size", [(64, 48), (40, 256), (333, 77), (640, 360), (9000, 3)])
@pytest.mark.parametrize("container", [False, True])
def test_jpeg_xl_sizes_are_read_without_decoding(size, container):
    content = packed(Image.new("L", size), "JXL", use_container=container, effort=1)
    assert jpeg_xl.stored_size(io.BytesIO(content)) == size


def test_a_jpeg_repacked_as_jpeg_xl_is_upright_and_dated(tmp_path):
    picture().transpose(STORED_AS[6]).save(tmp_path / "a.jpg", exif=dated_exif(6))
    Image.open(tmp_path / "a.jpg").save(tmp_path / "a", "JXL", lossless_jpeg=True)
    assert is_photo(tmp_path / "a")
    assert_shows(tmp_path / "a", picture())
    assert taken(tmp_path / "a") == TAKEN


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "JXL"])
def test_no_damage_to_the_exif_block_hides_the_pixels(tmp_path, kind):
    sound, chance = packed(picture(), kind, exif=dated_exif(), dpi=(72, 72)), random.Random(0)
    for place in range(sound.index(b"MM\0*"), sound.index(b"10:30:00"), 2):
        (tmp_path / "a").write_bytes(sound[:place] + chance.randbytes(2) + sound[place + 2 :])
        assert_shows(tmp_path / "a", picture())


def test_a_png_with_megabytes_of_xmp_keeps_its_date(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "<rdf:li/>" * 300_000, zip=True)
    picture().save(tmp_path / "a", "PNG", pnginfo=text, exif=dated_exif())
    assert is_photo(tmp_path / "a")
    assert_shows(tmp_path / "a", picture())
    assert taken(tmp_path / "a") == TAKEN


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("bad", [b"\xff\xc0", b"\xff\xc4", b"\xff\xd8", b"\xff\xda", b"\xff\x12"], ids=bytes.hex)
def test_two_bad_bytes_near_a_jpegs_end_leave_the_rest(tmp_path, progressive, bad):
    sound = packed(noise(256, 60), "JPEG", progressive=progressive)
    place = len(sound) * 9 // 10
    (tmp_path / "a.jpg").write_bytes(sound[:place] + bad + sound[place + 2 :])
    top = np.asarray(open_photo(tmp_path / "a.jpg").image, float)[:200, :, 0]
    assert np.abs(top - np.asarray(Image.open(io.BytesIO(sound)))[:200]).mean() < 10


@pytest.mark.parametrize("bad", [b"\xff\xd9", b"\xff\xe1", b"\xff\xc0"], ids=bytes.hex)
def test_a_jpeg_that_damage_leaves_mostly_grey_is_skipped_but_a_grey_one_is_not(tmp_path, bad):
    sound = noisy_jpeg()
    (tmp_path / "a.jpg").write_bytes(sound[:4000] + bad + sound[4002:])
    with pytest.raises(UnreadablePhoto, match="more than half"):
        open_photo(tmp_path / "a.jpg")
    (grey := Image.new("RGB", (64, 64), (128, 128, 128))).save(tmp_path / "a.jpg")
    assert_shows(tmp_path / "a.jpg", grey)


def test_a_heic_that_is_cut_short_is_never_green(tmp_path):
    sound = packed(noise(256, 30).convert("RGB"), "HEIF", tile_size=64)
    (tmp_path / "most.heic").write_bytes(sound[: len(sound) * 9 // 10])
    assert np.ptp(np.asarray(open_photo(tmp_path / "most.heic").image).mean((0, 1))) < 2
    (tmp_path / "part.heic").write_bytes(sound[: len(sound) * 38 // 100])
    with pytest.raises(UnreadablePhoto, match="more than half"):
        open_photo(tmp_path / "part.heic")


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "HEIF", "JXL"])
def test_a_reason_is_never_the_decoders_own_text(tmp_path, kind):
    sound = packed(noise(128, 60).convert("RGB"), kind)
    (tmp_path / "a").write_bytes(sound[: len(sound) // 2])
    with pytest.raises(UnreadablePhoto) as caught:
        open_photo(tmp_path / "a")
    assert caught.value.reason in ("damaged, or not in a photo format", "damaged: the end of the file is missing")


@pytest.mark.parametrize("mode", ["RGBA", "P", "1", "I;16"])
def test_converting_in_bands_changes_no_pixel(tmp_path, monkeypatch, mode):
    colours = Image.fromarray(np.random.default_rng(0).integers(0, 256, (203, 151, 4), np.uint8))
    (colours.convert("L") if mode == "I;16" else colours).convert(mode).save(tmp_path / "a.png")
    whole = open_photo(tmp_path / "a.png", 3000)
    monkeypatch.setattr(decoding, "BAND_PIXELS", 2000)
    assert open_photo(tmp_path / "a.png", 3000).image.tobytes() == whole.image.tobytes()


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
    assert taken(tmp_path / "a.jpg") == expected


def noisy_jpeg():
    return packed(noise(256, 60).convert("RGB"), "JPEG")


def test_a_slightly_truncated_jpeg_is_read(tmp_path):
    (tmp_path / "a.jpg").write_bytes(noisy_jpeg()[:-900])
    assert open_photo(tmp_path / "a.jpg").size == (256, 256)


def png_claiming(width, height):
    dot = packed(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + dot[24:29]
    return dot[:12] + header + struct.pack(">I", zlib.crc32(header)) + dot[33:]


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


def peak_megabytes(path, threads):
    """The most memory that a new process holds while each of its threads decodes the file."""
    script = """import pathlib, sys
from concurrent.futures import ThreadPoolExecutor
from nscl_nl.media.photo import open_photo
threads = int(sys.argv[2])
list(ThreadPoolExecutor(threads).map(open_photo, [pathlib.Path(sys.argv[1])] * threads))
print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"""
    return int(subprocess.check_output([sys.executable, "-c", script, path, str(threads)])) / 1000


reads_peak_memory = pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="reads Linux's own figure")


@reads_peak_memory
def test_200_megapixels_decode_in_little_memory(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    assert peak_megabytes(tmp_path / "a.jpg", 1) < 180  # the full image alone would be 200 MB


@reads_peak_memory
def test_three_huge_pngs_take_the_memory_of_one(tmp_path):
    Image.new("RGBA", (8000, 8000), (9, 9, 9, 200)).save(tmp_path / "a.png", compress_level=1)
    assert peak_megabytes(tmp_path / "a.png", 3) < 500  # one copy of the full image is 256 MB
