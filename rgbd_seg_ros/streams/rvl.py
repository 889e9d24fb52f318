"""RVL (Wilson 2017), the run-length depth codec of compressed_depth_image_transport."""

from rgbd_seg_ros.core.kernels import Array, kernel

_MOST_BITS = 33


@kernel()
def _read(words: Array, nibble: int) -> tuple[int, int]:
    """The integer at this nibble, or -1 if the data ends first, and the next nibble."""
    value = 0
    for shift in range(0, _MOST_BITS, 3):
        if nibble >= 8 * len(words):
            break
        bits = int(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))
        nibble += 1
        value |= (bits & 7) << shift
        if not bits & 8:
            return value, nibble
    return -1, nibble


@kernel()
def decode_rvl(words: Array, pixels: Array) -> bool:
    """Fill the flat, zeroed `pixels` from 32-bit words. False if they are cut or corrupt."""
    nibble = filled = previous = 0
    while filled < len(pixels):
        zeros, nibble = _read(words, nibble)
        values, nibble = _read(words, nibble)
        if zeros < 0 or values < 0 or filled + zeros + values > len(pixels):
            return False
        filled += zeros
        for _ in range(values):
            zigzag, nibble = _read(words, nibble)
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            if zigzag < 0 or not 0 < previous < 2**16:
                return False
            pixels[filled] = previous
            filled += 1
    return True
