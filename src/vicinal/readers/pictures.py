"""A folder of pictures, as a row of pixels for each."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vicinal.errors import SourceError, first_line
from vicinal.kernels.threads import map_threads, thread_count
from vicinal.kernels.types import F32

SIDE = 32  # pixels, where pictures differ in size or are large

_LARGEST_KEPT = 64 * 64
_TYPES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm")
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "PPM")


def find_pictures(folder: Path) -> list[Path]:
    """In the order of their names, and without hidden ones."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in _TYPES and path.is_file())
    return sorted(p for p in found if not any(n[0] == "." for n in p.relative_to(folder).parts))


def read_pictures(paths: list[Path], side: int | None = None) -> F32:
    """Values are from 0 to 255: one for each pixel if all are grey, or else three."""
    with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
        pictures = map_threads(lambda path: _read(path, side), paths, thread_count(None))
    if len({picture.size for picture in pictures}) > 1:
        pictures = [picture.resize((SIDE, SIDE)) for picture in pictures]
    pixels = np.array([np.asarray(picture) for picture in pictures])
    is_grey = (pixels == pixels[..., :1]).all()
    return (pixels[..., 0] if is_grey else pixels).reshape(len(paths), -1).astype(np.float32)


def _read(path: Path, side: int | None) -> Image.Image:
    """Upright, and on white where it is transparent."""
    try:
        with Image.open(path, formats=_FORMATS) as opened:
            side = side or (SIDE if opened.width * opened.height > _LARGEST_KEPT else None)
            opened.draft(None, (4 * side, 4 * side) if side else None)
            picture = ImageOps.exif_transpose(opened)
        if picture.mode in ("F", "I") and opened.format == "TIFF":
            raise ValueError("its pixels have 32 bits, and so no known range; give them as .npy")
        if picture.mode.startswith("I"):  # 16 bits, which converting would clip
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            white = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(white, picture.convert("RGBA"))
        return picture.convert("RGB").resize((side, side) if side else picture.size)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Warning) as error:
        raise SourceError(path, None, f"it is no readable picture ({first_line(error)})") from None
