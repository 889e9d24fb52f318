"""The ViT encoder in int8, as one Numba kernel for x86 processors with AVX2 or later.

Tokens lie in tiles of channels x lanes. A vector's lanes are thus tokens, so norms, softmax and
rounding need no step across lanes, and nothing is ever transposed. Bytes lie in words of four.
"""
