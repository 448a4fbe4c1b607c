import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from recognition.errors import InputError
from recognition.reading.images import read_image
from recognition.reading.privacy import without_location
from tests.samples import read_outlines

GREY = cv2.GaussianBlur(
    cv2.fillPoly(np.full((64, 96), 230, np.uint8), [np.array([[9, 9], [80, 14], [20, 50]])], 25), (3, 3), 0
)
COLOUR = np.dstack([GREY, GREY // 2 + 60, np.full_like(GREY, 90)])


def saved(image, form, **settings):
    if form == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, form, **settings)
    file.seek(0)
    return file


def difference(file, pixels):
    found = read_image(file)
    assert (found.shape, found.dtype) == (pixels.shape, np.uint8)
    return np.abs(found.astype(int) - pixels).mean()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM", "GIF", "AVIF", "HEIF"])
def test_every_format_gives_the_same_pixels(form):
    assert difference(saved(COLOUR, form), COLOUR) < 4


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "BMP", "PPM"])
def test_grey_stays_one_channel(form):
    assert difference(saved(GREY, form), GREY) < 2


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_all_orientations_come_out_upright(form, orientation):
    turns, flipped = [(0, 0), (0, 1), (2, 0), (2, 1), (1, 1), (1, 0), (3, 1), (3, 0)][orientation - 1]
    stored = np.rot90(COLOUR[:, ::-1] if flipped else COLOUR, turns)
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert difference(saved(stored, form, exif=exif.tobytes()), COLOUR) < 4


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_deep_samples_are_scaled_to_eight_bits(pixels, suffix, bits):
    deep = np.rint(pixels / 255 * (2**bits - 1)).astype(np.uint16)
    _, data = cv2.imencode(suffix, deep if deep.ndim == 2 else deep[..., ::-1])
    assert difference(io.BytesIO(data), pixels) < 0.1


def xmp(orientation):
    return f'<x:xmpmeta><rdf:Description tiff:Orientation="{orientation}"/></x:xmpmeta>'.encode()


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])
def test_an_orientation_in_xmp_is_obeyed_by_the_reader_as_by_the_export(form, pixels):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp(6).decode())
    file = saved(np.rot90(pixels), form, xmp=xmp(6), pnginfo=text, tiffinfo={700: xmp(6)})
    exported = read_image(io.BytesIO(without_location(file.getvalue())))
    assert np.array_equal(found := read_image(file), exported)
    assert np.abs(np.atleast_3d(found)[..., 0].astype(int) - GREY).mean() < 4


def test_exif_overrules_xmp():
    exif = Image.Exif()
    exif[0x0112] = 1
    assert difference(saved(COLOUR, "JPEG", exif=exif.tobytes(), xmp=xmp(6)), COLOUR) < 4


def tiff(samples, order="<", photometric=1, orientation=1):
    """Pillow cannot write deep samples in these layouts."""
    height, width, channels = np.atleast_3d(samples).shape
    tags = {256: width, 257: height, 258: 16, 262: photometric, 273: 8, 274: orientation, 277: channels}
    tags |= {279: samples.size * 2} | ({338: 2} if channels == 4 else {})
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HL", 42, 8 + samples.size * 2)
    fields = b"".join(struct.pack(f"{order}HHLHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return io.BytesIO(
        head + samples.astype(f"{order}u2").tobytes() + struct.pack(f"{order}H", len(tags)) + fields + bytes(4)
    )


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("bits", "black"), [(16, 65535), (12, 4095), (12, 65535)])
def test_a_deep_tiff_in_which_white_is_zero_is_not_inverted(order, bits, black):
    assert difference(tiff(black - np.rint(GREY / 255 * (2**bits - 1)), order, photometric=0), GREY) < 0.1


@pytest.mark.parametrize("channels", [3, 4])
def test_a_deep_colour_tiff_is_turned_once(channels):
    samples = np.dstack([COLOUR, np.full_like(GREY, 255)])[..., :channels].astype(int) * 16
    assert difference(tiff(np.rot90(samples), photometric=2, orientation=6), COLOUR) < 1


def written(samples, **layout):
    tifffile.imwrite(file := io.BytesIO(), samples, **layout)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_deep_tiff_in_separate_planes_is_read_or_refused(compression):
    planes = COLOUR.transpose(2, 0, 1).astype(np.uint16)
    layout = {"photometric": "rgb", "planarconfig": "separate", "compression": compression}
    assert difference(written(planes * 257, **layout), COLOUR) < 0.1
    with pytest.raises(InputError, match="separate planes"):
        read_image(written(planes * 16, **layout))


@pytest.mark.parametrize("samples", [GREY.astype(np.int32) * 257, GREY.astype(np.float32) / 255], ids=["int", "float"])
def test_a_compressed_big_endian_tiff_of_32_bits_is_read(samples):
    assert difference(written(samples, byteorder=">", compression="zlib"), GREY) < 0.1


@pytest.mark.parametrize("opaque", [4095, 65535])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_twelve_bits_beside_an_alpha_channel_are_scaled_too(suffix, opaque):
    deep = np.dstack([np.rint(COLOUR[..., ::-1] / 255 * 4095), np.full(GREY.shape, opaque)]).astype(np.uint16)
    assert difference(io.BytesIO(cv2.imencode(suffix, deep)[1]), COLOUR) < 0.1


@pytest.mark.parametrize(("mode", "form"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG"), ("P", "PNG")])
def test_other_colour_modes_become_rgb(mode, form):
    assert difference(saved(Image.fromarray(COLOUR).convert(mode, palette=Image.Palette.ADAPTIVE), form), COLOUR) < 4


@pytest.mark.parametrize("tone", [0, 128, 255])
def test_transparency_is_the_mask_whatever_the_colour(tone):
    opacity = np.rint((230 - GREY) * (255 / 205)).astype(np.uint8)
    cut_out = np.dstack([np.full_like(COLOUR, tone), opacity])
    [plain], [masked] = read_outlines(saved(GREY, "PNG")), read_outlines(saved(cut_out, "PNG"))
    assert plain.polygon.hausdorff_distance(masked.polygon) < 0.1
    assert np.ptp(read_image(saved(cut_out, "PNG"))) > 120


@pytest.mark.parametrize("form", ["JPEG", "PNG", "BMP", "WEBP"])
def test_a_file_that_is_cut_short_is_refused(form, capfd):
    data = saved(np.tile(COLOUR, (4, 4, 1)), form).read()
    with pytest.raises(InputError, match=r"^scene: the image is damaged"):
        read_image(io.BytesIO(data[: len(data) * 2 // 3]), "scene")
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(GREY, "PNG").read())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="limit of 210 megapixels"):
        read_image(io.BytesIO(data))


def test_names_in_any_script_and_wrong_extensions_are_read(tmp_path):
    (path := tmp_path / "Скоба 部品.JPG").write_bytes(saved(GREY, "PNG").read())
    assert difference(path, GREY) == 0
    path.write_text("not pixels")
    with pytest.raises(InputError, match=r"^Скоба 部品.JPG: this is not an image"):
        read_image(path)
