"""The kernel's matrix products, for dense layers and for sparse ones.

A sparse layer's `links` list the inputs that each unit reads. Unit `u` reads `links[i]` for each `i`
from `ends[u - 1]`, or 0 for the first unit, up to `ends[u]`.
"""

from ndt_core.kernels import inlined, inner
from ndt_core.training.lanes import (
    CHUNK,
    WIDTH,
    Pointer,
    all_zero,
    at,
    dot,
    every,
    load,
    store,
    tile,
    transpose_block,
)

_6x2, _5x2, _4x2, _3x4, _2x4, _1x4 = (tile(*s) for s in ((6, 2), (5, 2), (4, 2), (3, 4), (2, 4), (1, 4)))
_6x1, _5x1, _4x1, _3x1, _2x1, _1x1 = (tile(height, 1) for height in range(6, 0, -1))
_4x3, _3x3, _2x3 = (tile(height, 3) for height in (4, 3, 2))


@inlined
def padded(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inner
def product(
    out: Pointer, a: Pointer, a_row: int, a_inner: int, b: Pointer, rows: int, depth: int, width: int, add: bool
) -> None:
    """out[rows, width] = a[rows, depth] @ b[depth, width], in tiles that fill the registers."""
    tallest = 4 if width == 3 * WIDTH else 6
    row = 0
    while row < rows:
        left = rows - row
        # Two middling tiles beat a tall one and a sliver.
        height = left if left <= tallest else min(tallest, (left + 1) // 2)
        column = 0
        while column < width:
            vectors = (width - column) // WIDTH
            given = (at(out, row * width + column), at(a, row * a_row), a_row, a_inner, at(b, column))
            block = (*given, width, depth, add)
            if vectors == 3 and 2 <= height <= 4:
                _4x3(*block) if height == 4 else _3x3(*block) if height == 3 else _2x3(*block)
                column += 3 * WIDTH
            elif height > 3 and vectors >= 2:
                _6x2(*block) if height == 6 else _5x2(*block) if height == 5 else _4x2(*block)
                column += 2 * WIDTH
            elif height > 3:
                _6x1(*block) if height == 6 else _5x1(*block) if height == 5 else _4x1(*block)
                column += WIDTH
            elif vectors >= 4:
                _3x4(*block) if height == 3 else _2x4(*block) if height == 2 else _1x4(*block)
                column += 4 * WIDTH
            else:
                _3x1(*block) if height == 3 else _2x1(*block) if height == 2 else _1x1(*block)
                column += WIDTH
        row += height


@inner
def transpose(out: Pointer, source: Pointer, rows: int, columns: int) -> None:
    for row in range(0, rows, WIDTH):
        for column in range(0, columns, WIDTH):
            transpose_block(at(out, column * rows + row), rows, at(source, row * columns + column), columns)


@inner
def sparse_product(
    above: Pointer, weights: Pointer, stride: int, ends: Pointer, links: Pointer, below: Pointer, units: int
) -> None:
    """Each unit's weighted sum of the inputs that it is linked to.

    The weights lie in dense rows, `stride` apart. With a `stride` of 0 there is one for each link.
    """
    start = 0
    for unit in range(units):
        total = every(0.0)
        for link in range(start, ends[unit]):
            source = links[link]
            total = total + load(below, source * CHUNK) * weights[unit * stride + source if stride else link]
        store(above, unit * CHUNK, total)
        start = ends[unit]


@inner
def sparse_backward(
    gradient: Pointer,
    passed_down: Pointer,
    weights: Pointer,
    ends: Pointer,
    links: Pointer,
    below: Pointer,
    errors: Pointer,
    units: int,
    pass_down: bool,
) -> None:
    """Add to each link's gradient and, with `pass_down`, to the error of its input."""
    start = 0
    for unit in range(units):
        error = load(errors, unit * CHUNK)
        if not all_zero(error):  # it is zero in a saturated unit, such as a leaf that none of these rows is near
            for link in range(start, ends[unit]):
                source = links[link] * CHUNK
                gradient[link] += dot(error, load(below, source))
                if pass_down:
                    store(passed_down, source, load(passed_down, source) + error * weights[link])
        start = ends[unit]
