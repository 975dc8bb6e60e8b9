"""The lane kernel's matrix products, for dense layers and for sparse ones.

A sparse layer lists its *links*: for one unit after another, the inputs that the unit reads. `link_ends[unit]` says
where a unit's links end in that list, which is where those of the next unit start. This is the compressed sparse row
format, without its leading zero. A layer whose units read inputs (0, 3) and (1, 2, 3) has:

    link_ends   = [2, 5]
    link_inputs = [0, 3, 1, 2, 3]
"""

from ndt_core.kernels import inlined, inner
from ndt_core.training.lanes import CHUNK, WIDTH, Pointer, all_zero, at, broadcast, dot, load, store
from ndt_core.training.tiles import MAX_TILE_HEIGHT, MAX_TILE_VECTORS, multiply_tile, transpose_block


@inlined
def _next_tile_size(remaining: int, largest: int) -> int:
    """Return how many of the remaining rows or vectors the next tile takes."""
    if remaining <= largest:
        return remaining
    if remaining >= 2 * largest:
        return largest
    # Two middling tiles are faster than a large one and a sliver.
    return (remaining + 1) // 2


@inner
def dense_product(
    out: Pointer,
    a: Pointer,
    a_row_stride: int,
    a_inner_stride: int,
    b: Pointer,
    n_rows: int,
    n_inner: int,
    n_columns: int,
    accumulate: bool,
) -> None:
    """Compute `out[n_rows, n_columns] = a[n_rows, n_inner] @ b[n_inner, n_columns]`, or with `accumulate` add to `out`.

    `out` and `b` are contiguous, and `n_columns` is a multiple of `WIDTH`. `a[row, k]` lies at
    `row * a_row_stride + k * a_inner_stride`, so swapping the strides multiplies by a transpose.
    """
    max_height = MAX_TILE_HEIGHT
    if n_columns == 3 * WIDTH and MAX_TILE_VECTORS[MAX_TILE_HEIGHT] < 3:
        # The tallest tile cannot span three vectors on this processor, but one of four rows can.
        max_height = 4

    row = 0
    while row < n_rows:
        height = _next_tile_size(n_rows - row, max_height)
        a_rows = at(a, row * a_row_stride)
        column = 0
        while column < n_columns:
            n_vectors = _next_tile_size((n_columns - column) // WIDTH, MAX_TILE_VECTORS[height])
            tile = at(out, row * n_columns + column)
            b_columns = at(b, column)
            multiply_tile(
                height, n_vectors, tile, a_rows, a_row_stride, a_inner_stride, b_columns, n_columns, n_inner, accumulate
            )
            column += n_vectors * WIDTH
        row += height


@inner
def transpose(out: Pointer, source: Pointer, n_rows: int, n_columns: int) -> None:
    """Write the transpose of `source[n_rows, n_columns]` to `out`. Both sizes are multiples of `WIDTH`."""
    for row in range(0, n_rows, WIDTH):
        for column in range(0, n_columns, WIDTH):
            out_block = at(out, column * n_rows + row)
            source_block = at(source, row * n_columns + column)
            transpose_block(out_block, n_rows, source_block, n_columns)


@inner
def sparse_forward(
    out: Pointer,
    weights: Pointer,
    row_stride: int,
    link_ends: Pointer,
    link_inputs: Pointer,
    inputs: Pointer,
    n_units: int,
) -> None:
    """Write to `out[unit, lane]` each unit's weighted sum of the `inputs[input, lane]` that it is linked to.

    The weights lie in dense rows, `row_stride` apart. With a `row_stride` of 0 there is one weight for each link.
    """
    first_link = 0
    for unit in range(n_units):
        total = broadcast(0.0)
        for link in range(first_link, link_ends[unit]):
            input_index = link_inputs[link]
            weight_index = unit * row_stride + input_index if row_stride else link
            total = total + load(inputs, input_index * CHUNK) * weights[weight_index]
        store(out, unit * CHUNK, total)
        first_link = link_ends[unit]


@inner
def sparse_backward(
    gradient: Pointer,
    input_errors: Pointer,
    weights: Pointer,
    link_ends: Pointer,
    link_inputs: Pointer,
    inputs: Pointer,
    errors: Pointer,
    n_units: int,
    pass_down: bool,
) -> None:
    """Add to each link's gradient and, with `pass_down`, to the error of the link's input.

    `gradient` and `weights` have one number for each link. `errors` is `[unit, lane]`, and `inputs` and `input_errors`
    are `[input, lane]`.
    """
    first_link = 0
    for unit in range(n_units):
        error = load(errors, unit * CHUNK)
        # The error is zero in a saturated unit, such as a leaf that none of these rows is near.
        if not all_zero(error):
            for link in range(first_link, link_ends[unit]):
                offset = link_inputs[link] * CHUNK
                gradient[link] += dot(error, load(inputs, offset))
                if pass_down:
                    store(input_errors, offset, load(input_errors, offset) + error * weights[link])
        first_link = link_ends[unit]
