"""Pictures of text, and a Tesseract that does as a test says."""

import io
import os
import random
import shlex

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.programs import require
from tests.scans import READ_SIZE


def picture(text, size=(700, 200)):
    require("tesseract")
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text((40, 40), text, font=ImageFont.load_default(36), fill=0, spacing=14)
    return image


def landscape(size=(1600, 1200)):
    """Smooth sky over rough ground."""
    image, (width, height) = Image.linear_gradient("L").resize(size), size
    ground = Image.frombytes(
        "L", (width // 4, height // 8), random.Random(1).randbytes(width // 4 * (height // 8))
    )
    image.paste(ground.resize((width, height // 2)).filter(ImageFilter.GaussianBlur(1)), (0, height // 2))
    return image


def saved(image, kind, **options):
    image.save(output := io.BytesIO(), kind, **options)
    return output.getvalue()


def fake_tesseract(folder, monkeypatch, script=""):
    """Runs the shell script with `$width` set to the picture's, and then reads the word `word$width`."""
    program = folder / "tesseract"
    program.write_text(
        f"#!/bin/sh\ncd {shlex.quote(str(folder))}\n{READ_SIZE}\n"
        f"echo $width >>calls\n{script}\n"
        "printf 'head\\n5\\t1\\t1\\t1\\t1\\t1\\t0\\t0\\t9\\t9\\t95\\tword%s\\n' $width\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
