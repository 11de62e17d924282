"""The names of the files that hold photos and videos. Importing this loads no decoder."""

# Raise this when the decoders can read files that they could not before, so that skipped files are tried again.
DECODER_VERSION = 2

PHOTO_SUFFIXES = frozenset({".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg",
                            ".jpg", ".jxl", ".mpo", ".png", ".tif", ".tiff", ".webp"})  # fmt: skip
RAW_SUFFIXES = frozenset({".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq",
                          ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf",
                          ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"})  # fmt: skip
VIDEO_SUFFIXES = frozenset({".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg",
                            ".mpg", ".mts", ".vob", ".webm", ".wmv"})  # fmt: skip
