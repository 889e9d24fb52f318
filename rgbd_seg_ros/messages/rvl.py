"""RVL (Wilson 2017), the run-length depth codec of compressed_depth_image_transport."""

import numpy as np

from rgbd_seg_ros.system.jit import Array, kernel

_MOST_BITS = 33


@kernel()
def _integers(words: Array, most: int) -> Array:
    """With no branch on an integer's length, which a processor could not predict."""
    integers = np.empty(min(most, 8 * len(words)) + 8, np.int32)
    count = value = shift = 0
    for word in words:
        if count > most:
            break
        for place in range(28, -4, -4):
            nibble = int(word) >> place
            value |= (nibble & 7) << shift
            integers[np.uint64(count)] = min(value, 2**31 - 1)
            goes_on = nibble >> 3 & 1
            count, value = count + 1 - goes_on, value & -goes_on
            shift = min(shift + 3, _MOST_BITS) & -goes_on
    return integers[:count]


@kernel()
def decode_rvl(words: Array, pixels: Array) -> bool:
    """Fill the flat, zeroed `pixels` from 32-bit words. False if they are cut or corrupt."""
    integers = _integers(words, 2 * len(pixels) + 2)
    read = filled = previous = 0
    while filled < len(pixels):
        if read + 2 > len(integers):
            return False
        zeros, values = int(integers[read]), int(integers[read + 1])
        read, filled = read + 2 + values, filled + zeros + values
        if read > len(integers) or filled > len(pixels):
            return False
        for back in range(values, 0, -1):
            zigzag = integers[np.uint64(read - back)]
            previous += (zigzag >> 1) ^ -(zigzag & 1)
            if not 0 < previous < 2**16:
                return False
            pixels[np.uint64(filled - back)] = previous
    return True
