import platform
import re

import numba
import numpy as np
import pytest

from wbedge.imaging.kernels import demosaic, shade, unpack, whole_pixels
from wbedge.imaging.kernels.unpack import Layout

VECTOR_ARITHMETIC = {
    "x86_64": r"\tv?(fmadd\d+|mul)ps\t",
    "aarch64": r"\tfm(la|ul)\tv\d+\.4s",
    "arm64": r"\tfm(la|ul)\.4s\t",
}.get(platform.machine())

ROW, ROWS, CUBE = (np.zeros((8,) * rank, np.float32) for rank in (1, 2, 3))
BYTES, WORDS, ONE = np.zeros(8, np.uint8), np.zeros(8, np.uint16), np.float32(1)
INNER_LOOPS = {
    demosaic.demosaic_row: (CUBE, 0, 0, 0, ONE, ONE, ROW, ROW, ROW),
    unpack.split_bayer_row: (WORDS, 0, ROW, ROW, ROWS),
    shade.balance_row: (ROWS, shade.RowGains(ROWS, ROWS, ONE), ROWS, 0, True, True),
    shade.encode_bytes: (ROWS, True, ROWS.astype("u1"), BYTES, BYTES),
    whole_pixels._mix: (WORDS, WORDS, WORDS, 0, ROWS, ROWS),
    whole_pixels._decode: (ROW, Layout(0, 0, 0, 0, True, True, 0, 0)),
}


@pytest.mark.skipif(not VECTOR_ARITHMETIC, reason="knows only x86-64's and Arm's instructions")
@pytest.mark.parametrize("loop", INNER_LOOPS, ids=lambda loop: loop.__name__)
def test_the_inner_loops_use_vector_instructions(loop):
    signature = tuple(map(numba.typeof, INNER_LOOPS[loop]))
    loop.compile(signature)
    assert re.search(VECTOR_ARITHMETIC, loop.inspect_asm(signature))
