"""What a photo's EXIF block says. A damaged block says less, and never stops a photo from being read."""

from contextlib import suppress

from PIL import ExifTags, Image

# For each EXIF orientation but the first, the turn that makes the stored pixels upright.
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)  # the orientations that swap width and height


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except Exception:  # Pillow raises every kind of error on a damaged block
        return Image.Exif()


def orientation_in(exif: Image.Exif) -> int:
    with suppress(Exception):  # tags are parsed only when they are read
        if (orientation := exif.get(ExifTags.Base.Orientation)) in UPRIGHT:
            return int(orientation)
    return 1
