"""A numba type for 32 float32 lanes, and the few operations that the kernel needs on it.

LLVM splits the type into whatever vectors the processor has, and their work overlaps. A plain number
stands for that number in every lane. Everything works on raw pointers, which spares numba's reference
counting in the inner loops.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

CHUNK = 32  # the lanes of the type, and so the rows that are worked on together
WIDTH = 8  # the lanes of a narrow register, in which products and transposes are tiled
# numba keeps compiled code apart by these features, so code for one kind of processor never runs on another.
_HAS_WIDE_REGISTERS = "+avx512f" in (
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)
TALLEST = 6  # rows of a tile
Pointer: TypeAlias = Any
Lanes: TypeAlias = Any


_INT = ir.IntType(32)
_REGISTER = ir.VectorType(ir.FloatType(), WIDTH)
_VECTOR = ir.VectorType(ir.FloatType(), CHUNK)
_INTS = ir.VectorType(_INT, CHUNK)
_FUSE = ("contract",)  # lets LLVM fuse a multiply and an add


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType()
_POINTER = types.CPointer(types.float32)


def _primitive(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function that compiled code can call with one tuple."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, called: Any, packed: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, packed[0]), called.args[0], signature.args, strict=True)
            result = emit(builder, *(context.cast(builder, *each) for each in given))
            return context.get_dummy_value() if result is None else result

        def typer(_: Any, *values: Any) -> Any:
            return signature.return_type(types.StarArgTuple.from_types(values)), generate

        return intrinsic(typer)

    return define


def _vector_at(builder: Any, pointer: Any, offset: Any, kind: Any = _REGISTER) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), kind.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _broadcast(builder: Any, number: Any, kind: Any = _REGISTER) -> Any:
    blank = ir.Constant(kind, ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, number, _INT(0)), blank, [0] * kind.count)


@lower_cast(types.Number, _LanesType)
def _number_to_lanes(context: Any, builder: Any, given: Any, _: Any, number: Any) -> Any:
    return _broadcast(builder, context.cast(builder, number, given, types.float32), _VECTOR)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{CHUNK}f32"), [value])


def _integers(number: int) -> Any:
    return ir.Constant(_INTS, [number] * CHUNK)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of a contiguous array, which the caller must keep alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def at(_: Any, start: Any, offset: Any) -> Any:
    """The address `offset` items after `start`."""
    return start(start, types.intp), lambda context, builder, signature, values: builder.gep(values[0], [values[1]])


@_primitive(_LANES(_POINTER, types.intp))
def load(builder: Any, start: Any, offset: Any) -> Any:
    return builder.load(_vector_at(builder, start, offset, _VECTOR), align=4)


@_primitive(types.none(_POINTER, types.intp, _LANES))
def store(builder: Any, start: Any, offset: Any, value: Any) -> None:
    builder.store(value, _vector_at(builder, start, offset, _VECTOR), align=4)


@_primitive(_LANES(_LANES))
def every(builder: Any, number: Any) -> Any:
    """The same number in every lane, to start a variable that will hold lanes."""
    return number


@_primitive(_LANES(_LANES, _LANES, _LANES, _LANES))
def if_above(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


@_primitive(types.boolean(_LANES))
def all_zero(builder: Any, value: Any) -> Any:
    return _no_lane(builder, builder.fcmp_unordered("!=", value, ir.Constant(_VECTOR, None)))


@_primitive(types.boolean(_LANES, _LANES))
def all_above(builder: Any, left: Any, right: Any) -> Any:
    return _no_lane(builder, builder.fcmp_unordered("<=", left, right))


def _folded(builder: Any, value: Any, join: Any, lanes: int) -> Any:
    """Join the two halves of `value`, lane by lane, until only `lanes` are left."""
    while (count := value.type.count) > lanes:
        halves = (list(range(start, start + count // 2)) for start in (0, count // 2))
        value = join(*(_shuffle(builder, value, value, half) for half in halves))
    return value


def _no_lane(builder: Any, flags: Any) -> Any:
    joined = _folded(builder, builder.sext(flags, _INTS), builder.or_, WIDTH)
    bits = builder.bitcast(builder.icmp_signed("<", joined, ir.Constant(joined.type, None)), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", bits, bits.type(0))


@_primitive(types.float32(_LANES))
def lane_sum(builder: Any, value: Any) -> Any:
    return builder.extract_element(_folded(builder, value, builder.fadd, 1), _INT(0))


@_primitive(types.float32(_LANES, _LANES))
def dot(builder: Any, left: Any, right: Any) -> Any:
    """The sum of the lanes' products."""
    total = None
    for start in range(0, CHUNK, WIDTH):
        picks = list(range(start, start + WIDTH))
        term = builder.fmul(*(_shuffle(builder, side, side, picks) for side in (left, right)), flags=_FUSE)
        total = term if total is None else builder.fadd(total, term, flags=_FUSE)
    return builder.extract_element(_folded(builder, total, builder.fadd, 1), _INT(0))


@_primitive(_LANES(_LANES))
def square_root(builder: Any, value: Any) -> Any:
    return _call(builder, "sqrt", value)


@_primitive(_LANES(_LANES))
def magnitude(builder: Any, value: Any) -> Any:
    return _call(builder, "fabs", value)


@_primitive(_LANES(_LANES))
def nearest_whole(builder: Any, value: Any) -> Any:
    return _call(builder, "rint", value)


@_primitive(_LANES(_LANES))
def two_to_whole(builder: Any, whole: Any) -> Any:
    """2 ** whole, written straight into the exponent's bits."""
    exponent = builder.add(builder.fptosi(whole, _INTS), _integers(127))
    return builder.bitcast(builder.shl(exponent, _integers(23)), _VECTOR)


@_primitive(_LANES(_LANES))
def whole_log2(builder: Any, value: Any) -> Any:
    """The logarithm to base 2 of a positive number, rounded down: read straight from the exponent's bits."""
    exponent = builder.lshr(builder.bitcast(value, _INTS), _integers(23))
    return builder.sitofp(builder.sub(exponent, _integers(127)), _VECTOR)


@_primitive(types.none(_POINTER, _POINTER))
def copy_register(builder: Any, out: Any, source: Any) -> None:
    """Copy `WIDTH` numbers."""
    value = builder.load(_vector_at(builder, source, _INT(0)), align=4)
    builder.store(value, _vector_at(builder, out, _INT(0)), align=4)


@_primitive(types.none(_POINTER, _POINTER))
def add_register(builder: Any, out: Any, source: Any) -> None:
    """Add `WIDTH` numbers to as many others."""
    target, added = (_vector_at(builder, each, _INT(0)) for each in (out, source))
    builder.store(builder.fadd(builder.load(target, align=4), builder.load(added, align=4)), target, align=4)


@_primitive(types.none(_POINTER, types.intp, _POINTER, types.intp))
def transpose_block(builder: Any, out: Any, out_stride: Any, source: Any, stride: Any) -> None:
    """Transpose 8 x 8 numbers, in three rounds of shuffles that each swap one bit of the index."""
    rows = [
        builder.load(_vector_at(builder, source, builder.mul(stride, stride.type(row))), align=4)
        for row in range(WIDTH)
    ]
    for bit in (1, 2, 4):
        low = [lane - bit + WIDTH if lane & bit else lane for lane in range(WIDTH)]
        high = [lane + WIDTH if lane & bit else lane + bit for lane in range(WIDTH)]
        rows = [
            _shuffle(builder, rows[row & ~bit], rows[row | bit], high if row & bit else low) for row in range(WIDTH)
        ]
    for row, value in enumerate(rows):
        builder.store(value, _vector_at(builder, out, builder.mul(out_stride, stride.type(row))), align=4)


def _tile_of(builder: Any, height: int, vectors: int, given: tuple[Any, ...]) -> None:
    """Emit a tile of one shape. Vectors go in pairs, each of which fills a wide register or two narrow ones."""
    out, a, a_row, a_inner, b, stride, inner, add = given
    number = stride.type
    kinds = {at: ir.VectorType(ir.FloatType(), WIDTH * min(vectors - at, 2)) for at in range(0, vectors, 2)}

    def cell(start: Any, row: Any, vector: int) -> Any:
        return _vector_at(builder, start, builder.add(builder.mul(row, stride), number(vector * WIDTH)), kinds[vector])

    places = [(row, vector) for row in range(height) for vector in kinds]
    sums = {place: cgutils.alloca_once_value(builder, ir.Constant(kinds[place[1]], None)) for place in places}
    with builder.if_then(add):
        for (row, vector), total in sums.items():
            builder.store(builder.load(cell(out, number(row), vector), align=4), total)
    with cgutils.for_range(builder, inner) as loop:
        column = builder.gep(a, [builder.mul(loop.index, a_inner)])
        left: dict[int, Any] = {}
        right: dict[int, Any] = {}
        # Each operand is loaded when first needed, and only the shorter side stays in registers.
        for row, vector in places if height >= vectors else sorted(places, key=lambda place: place[1]):
            if row not in left:
                left[row] = builder.load(builder.gep(column, [builder.mul(a_row, number(row))]))
            if vector not in right:
                right[vector] = builder.load(cell(b, loop.index, vector), align=4)
            term = builder.fmul(_broadcast(builder, left[row], kinds[vector]), right[vector], flags=_FUSE)
            builder.store(builder.fadd(builder.load(sums[row, vector]), term, flags=_FUSE), sums[row, vector])
    for (row, vector), total in sums.items():
        builder.store(builder.load(total), cell(out, number(row), vector), align=4)


# For each height, the most vectors across whose sums fit in the registers.
WIDEST = tuple(4 if _HAS_WIDE_REGISTERS else min(12 // max(height, 1), 4) for height in range(TALLEST + 1))
_INDEX = types.intp


@_primitive(types.none(_INDEX, _INDEX, _POINTER, _POINTER, _INDEX, _INDEX, _POINTER, _INDEX, _INDEX, types.boolean))
def tile(builder: Any, height: Any, vectors: Any, *given: Any) -> None:
    """A block of a matrix product, `height` rows by `vectors` vectors, summed in registers.

    Then come `(out, a, a_row_stride, a_inner_stride, b, stride, inner, add)`. `out` and `b` share `stride`; with `add`
    the product is added to `out`.
    """
    number, done = height.type, builder.append_basic_block()
    shapes = builder.switch(builder.add(builder.mul(height, number(8)), vectors), done)
    for rows in range(1, TALLEST + 1):
        for across in range(1, WIDEST[rows] + 1):
            shapes.add_case(number(8 * rows + across), own := builder.append_basic_block())
            builder.position_at_end(own)
            _tile_of(builder, rows, across, given)
            builder.branch(done)
    builder.position_at_end(done)


def _define_operator(python_operator: Any, instruction: str) -> None:
    @type_callable(python_operator)
    def _(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            fits = all(isinstance(side, _LanesType | types.Number) for side in (left, right))
            return _LANES if fits and _LANES in (left, right) else None

        return typer

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (context.cast(builder, *each, _LANES) for each in zip(values, signature.args, strict=True))
        return getattr(builder, instruction)(*sides, flags=_FUSE)

    for sides in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(python_operator, *sides)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
