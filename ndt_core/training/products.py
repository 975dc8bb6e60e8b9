"""The kernel's matrix products, for dense layers and for sparse ones.

A sparse layer's `links` list the inputs that each unit reads. Unit `u` reads `links[i]` for each `i`
from `ends[u - 1]`, or 0 for the first unit, up to `ends[u]`.
"""

from ndt_core.kernels import inlined, inner
from ndt_core.training.lanes import (
    CHUNK,
    TALLEST,
    WIDEST,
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


@inlined
def padded(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inlined
def _next_part(left: int, most: int) -> int:
    """Two middling tiles beat a large one and a sliver."""
    return left if left <= most else most if left >= 2 * most else (left + 1) // 2


@inner
def product(
    out: Pointer, a: Pointer, a_row: int, a_inner: int, b: Pointer, rows: int, depth: int, width: int, add: bool
) -> None:
    """out[rows, width] = a[rows, depth] @ b[depth, width], in tiles that fill the registers."""
    tallest = 4 if width == 3 * WIDTH and WIDEST[TALLEST] < 3 else TALLEST
    row = 0
    while row < rows:
        height, column = _next_part(rows - row, tallest), 0
        while column < width:
            vectors = _next_part((width - column) // WIDTH, WIDEST[height])
            block = at(out, row * width + column)
            tile(height, vectors, block, at(a, row * a_row), a_row, a_inner, at(b, column), width, depth, add)
            column += vectors * WIDTH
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
