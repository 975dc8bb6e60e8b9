"""The pieces of a matrix product and of a transpose that are small enough to be done in the processor's registers.

A *tile* is a block of a product's result, a few rows high and a few *vectors* of `WIDTH` numbers across. Its sums stay
in registers from the first term to the last. As in `lanes.py`, these functions emit LLVM instructions while numba
compiles, so a Python loop here becomes straight-line code. `products.py` puts the pieces together.
"""

from typing import NamedTuple

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen

from ndt_core.training.lanes import (
    FLOAT_POINTER,
    FUSE,
    REGISTER,
    WIDTH,
    Builder,
    Value,
    emit_broadcast,
    emit_load,
    emit_shuffle,
    emit_store,
    primitive,
    zero_vector,
)

MAX_TILE_HEIGHT = 6
_MAX_VECTORS = 4
_NARROW_REGISTERS_FOR_SUMS = 12  # of the 16 that a processor without wide registers has. The others hold operands


def _has_wide_registers() -> bool:
    """Return whether numba compiles for registers of 16 floats.

    numba keeps compiled code apart by these features, so code for one kind of processor never runs on another.
    """
    features = config.CPU_FEATURES
    if features is None:
        features = codegen.get_host_cpu_features()
    return "+avx512f" in features


def _max_vectors_by_height() -> tuple[int, ...]:
    """Return, for each height of a tile from 0 on, the most vectors across whose sums fit in the registers."""
    heights = range(MAX_TILE_HEIGHT + 1)
    if _has_wide_registers():
        return tuple(_MAX_VECTORS for _ in heights)
    return tuple(min(_NARROW_REGISTERS_FOR_SUMS // max(height, 1), _MAX_VECTORS) for height in heights)


MAX_TILE_VECTORS = _max_vectors_by_height()


class _TileOperands(NamedTuple):
    """The matrices of `out = a @ b`, each as the address of the first number that the tile needs."""

    out: Value
    a: Value
    a_row_stride: Value
    a_inner_stride: Value
    b: Value
    row_stride: Value  # of both `out` and `b`
    n_inner: Value  # the columns of `a`, which are as many as the rows of `b`
    accumulate: Value  # whether to add the product to `out`, or else to overwrite it


def _emit_tile(builder: Builder, height: int, n_vectors: int, operands: _TileOperands) -> None:
    """Emit the code for a tile of one shape."""
    index = operands.row_stride.type  # makes a constant of the type that offsets have

    def offset_of(row: Value, column: int) -> Value:
        return builder.add(builder.mul(row, operands.row_stride), index(column))

    # Vectors go in pairs, each of which fills a wide register or two narrow ones. The last may be left single.
    n_columns = n_vectors * WIDTH
    vector_types = {}  # by first column
    for column in range(0, n_columns, 2 * WIDTH):
        vector_types[column] = ir.VectorType(ir.FloatType(), min(n_columns - column, 2 * WIDTH))

    # Start the sums at zero, or at what `out` holds. LLVM moves these variables into registers.
    sums = {}
    for row in range(height):
        for column, vector_type in vector_types.items():
            sums[row, column] = cgutils.alloca_once_value(builder, zero_vector(vector_type))
    with builder.if_then(operands.accumulate):
        for (row, column), total in sums.items():
            before = emit_load(builder, operands.out, offset_of(index(row), column), vector_types[column])
            builder.store(before, total)

    # Each operand is loaded when it is first needed. In this order, only the shorter side's stay in registers.
    cells = list(sums)
    if height < n_vectors:
        cells.sort(key=lambda cell: cell[1])

    # For each k, add a[row, k] * b[k, columns] to every sum. This is the only loop in the emitted code.
    with cgutils.for_range(builder, operands.n_inner) as loop:
        a_column = builder.gep(operands.a, [builder.mul(loop.index, operands.a_inner_stride)])
        a_numbers: dict[int, Value] = {}
        b_vectors: dict[int, Value] = {}
        for row, column in cells:
            if row not in a_numbers:
                a_address = builder.gep(a_column, [builder.mul(operands.a_row_stride, index(row))])
                a_numbers[row] = builder.load(a_address)
            if column not in b_vectors:
                b_vectors[column] = emit_load(builder, operands.b, offset_of(loop.index, column), vector_types[column])
            a_vector = emit_broadcast(builder, a_numbers[row], vector_types[column])
            term = builder.fmul(a_vector, b_vectors[column], flags=FUSE)
            total = sums[row, column]
            builder.store(builder.fadd(builder.load(total), term, flags=FUSE), total)

    for (row, column), total in sums.items():
        emit_store(builder, operands.out, offset_of(index(row), column), builder.load(total))


_INDEX = types.intp
_TILE_OPERAND_TYPES = _TileOperands(
    out=FLOAT_POINTER,
    a=FLOAT_POINTER,
    a_row_stride=_INDEX,
    a_inner_stride=_INDEX,
    b=FLOAT_POINTER,
    row_stride=_INDEX,
    n_inner=_INDEX,
    accumulate=types.boolean,
)
_SHAPE_BASE = 8  # a shape is numbered `height * _SHAPE_BASE + n_vectors`, so this must exceed `_MAX_VECTORS`


@primitive(types.none(_INDEX, _INDEX, *_TILE_OPERAND_TYPES))
def multiply_tile(builder: Builder, height: Value, n_vectors: Value, *operands: Value) -> None:
    """Compute a tile of a matrix product. The arguments after its shape are the fields of `_TileOperands`.

    The shape is known only when the kernel runs, so code is emitted for every shape, and a switch picks among them.
    """
    index = height.type
    end_block = builder.append_basic_block()
    shape_number = builder.add(builder.mul(height, index(_SHAPE_BASE)), n_vectors)
    switch = builder.switch(shape_number, end_block)
    for case_height in range(1, MAX_TILE_HEIGHT + 1):
        for case_vectors in range(1, MAX_TILE_VECTORS[case_height] + 1):
            case_block = builder.append_basic_block()
            switch.add_case(index(case_height * _SHAPE_BASE + case_vectors), case_block)
            builder.position_at_end(case_block)
            _emit_tile(builder, case_height, case_vectors, _TileOperands(*operands))
            builder.branch(end_block)
    builder.position_at_end(end_block)


def _emit_bit_swap(builder: Builder, rows: list[Value], bit: int) -> list[Value]:
    """Return the rows of a square block in which each number has swapped one bit of its row with that of its column."""
    swapped = []
    for row in range(WIDTH):
        # The two rows that differ only in this bit trade half of their numbers.
        row_without_bit = rows[row & ~bit]
        row_with_bit = rows[row | bit]
        picks = []
        for column in range(WIDTH):
            source_column = (column & ~bit) | (row & bit)
            if column & bit:
                picks.append(WIDTH + source_column)
            else:
                picks.append(source_column)
        swapped.append(emit_shuffle(builder, row_without_bit, row_with_bit, picks))
    return swapped


@primitive(types.none(FLOAT_POINTER, _INDEX, FLOAT_POINTER, _INDEX))
def transpose_block(builder: Builder, out: Value, out_stride: Value, source: Value, source_stride: Value) -> None:
    """Write the transpose of 8 x 8 numbers of `source` to `out`. Each stride is that from one row to the next."""
    index = source_stride.type
    rows = [emit_load(builder, source, builder.mul(source_stride, index(row)), REGISTER) for row in range(WIDTH)]
    # Rows and columns are numbered by three bits. Once all three are swapped, so are the rows and the columns.
    for bit in (1, 2, 4):
        rows = _emit_bit_swap(builder, rows, bit)
    for row, vector in enumerate(rows):
        emit_store(builder, out, builder.mul(out_stride, index(row)), vector)
