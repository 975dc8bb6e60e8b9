"""A numba type for eight float32 lanes, and the few operations that the kernel needs on it.

LLVM lowers the type to whatever vectors the processor has. Everything works on raw pointers, which
spares numba's reference counting in the inner loops. numba's cache does not see a change in this
file: touch `kernel.py` after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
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


def _vector_at(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), _VECTOR.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(_INTS, picks))


def _broadcast(builder: Any, number: Any) -> Any:
    blank = ir.Constant(_VECTOR, ir.Undefined)
    return _shuffle(builder, builder.insert_element(blank, number, _INT(0)), blank, [0] * WIDTH)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v8f32"), [value])


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of a contiguous float32 array, which the caller must keep alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, values[0]).data

    return _POINTER(array), generate


@_primitive(_POINTER(_POINTER, types.intp))
def at(builder: Any, start: Any, offset: Any) -> Any:
    return builder.gep(start, [offset])


@_primitive(_LANES(_POINTER, types.intp))
def load(builder: Any, start: Any, offset: Any) -> Any:
    return builder.load(_vector_at(builder, start, offset), align=4)


@_primitive(types.none(_POINTER, types.intp, _LANES))
def store(builder: Any, start: Any, offset: Any, value: Any) -> None:
    builder.store(value, _vector_at(builder, start, offset), align=4)


@_primitive(_LANES(types.float32))
def every(builder: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _broadcast(builder, number)


@_primitive(_LANES(_LANES, _LANES, _LANES, _LANES))
def if_above(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


@_primitive(types.boolean(_LANES))
def all_zero(builder: Any, value: Any) -> Any:
    lanes = builder.bitcast(builder.fcmp_unordered("!=", value, ir.Constant(_VECTOR, None)), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", lanes, lanes.type(0))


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
    exponent = builder.add(builder.fptosi(whole, _INTS), ir.Constant(_INTS, [127] * WIDTH))
    return builder.bitcast(builder.shl(exponent, ir.Constant(_INTS, [23] * WIDTH)), _VECTOR)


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


def tile(height: int, vectors: int) -> Any:
    """A block of a matrix product, `height` rows by `vectors` vectors, summed in registers.

    Called as `(out, a, a_row_stride, a_inner_stride, b, stride, inner, add)`. `out` and `b` share
    `stride`; with `add` the product is added to `out`.
    """
    intp = types.intp

    @_primitive(types.none(_POINTER, _POINTER, intp, intp, _POINTER, intp, intp, types.boolean))
    def product(builder: Any, *values: Any) -> None:
        out, a, a_row, a_inner, b, stride, inner, add = values
        number = stride.type

        def cell(start: Any, row: Any, vector: int) -> Any:
            return _vector_at(builder, start, builder.add(builder.mul(row, stride), number(vector * WIDTH)))

        places = [(row, vector) for row in range(height) for vector in range(vectors)]
        sums = {place: cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, None)) for place in places}
        with builder.if_then(add):
            for (row, vector), total in sums.items():
                builder.store(builder.load(cell(out, number(row), vector), align=4), total)
        with cgutils.for_range(builder, inner) as loop:
            right = [builder.load(cell(b, loop.index, vector), align=4) for vector in range(vectors)]
            column = builder.gep(a, [builder.mul(loop.index, a_inner)])
            for row in range(height):
                left = _broadcast(builder, builder.load(builder.gep(column, [builder.mul(a_row, number(row))])))
                for vector in range(vectors):
                    total = sums[row, vector]
                    term = builder.fmul(left, right[vector], flags=_FUSE)
                    builder.store(builder.fadd(builder.load(total), term, flags=_FUSE), total)
        for (row, vector), total in sums.items():
            builder.store(builder.load(total), cell(out, number(row), vector), align=4)

    return product


def _define_operator(python_operator: Any, instruction: str) -> None:
    @_primitive(_LANES(_LANES, _LANES))
    def apply(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=_FUSE)

    @overload(python_operator, strict=False)
    def _(left: Any, right: Any) -> Any:
        if left == _LANES and right == _LANES:
            return lambda left, right: apply(left, right)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
