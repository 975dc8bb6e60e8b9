"""A numba type for a vector of 32 float32 numbers, and the few operations that the kernel needs on it.

A *lane* is one of the 32 places in such a vector. The kernel gives each lane one row of the table, and calls those 32
rows a *chunk*. So a `Lanes` value is typically one unit's activation for every row of a chunk, and `a * b + c` works
on all 32 rows at once. A plain number stands for that number in every lane. LLVM splits the type into whatever
vectors the processor has, and their work overlaps.

Everything works on raw pointers, which spares numba's reference counting in the inner loops. Offsets count items, not
bytes, and nothing is checked against any bounds.

The functions here run while numba compiles: they emit LLVM instructions through a `builder`. One that is decorated
with `primitive` is called from a kernel without that argument, as in `load(start, offset)`.

Kernels outside `training` use this file too, so `kernels.py` fingerprints it by name.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_jitable,
    register_model,
    type_callable,
)

CHUNK = 32  # the lanes of the type, and so the rows that are worked on together
WIDTH = 8  # the lanes of a narrow register, in which products and transposes are tiled

# Names for annotations. The first two exist only inside a kernel, and the others only while one is compiled.
Pointer: TypeAlias = Any
Lanes: TypeAlias = Any
Builder: TypeAlias = Any  # llvmlite's `IRBuilder`, which appends instructions to the function that is being compiled
Value: TypeAlias = Any  # the result of an instruction

# LLVM's types.
_INT32 = ir.IntType(32)
REGISTER = ir.VectorType(ir.FloatType(), WIDTH)
_FLOAT_LANES = ir.VectorType(ir.FloatType(), CHUNK)
_INT_LANES = ir.VectorType(_INT32, CHUNK)

FUSE = ("contract",)  # the flag that lets LLVM fuse a multiply and an add
FLOAT_BYTES = 4

# A positive float32 is 2 ** (exponent - bias) times a fraction from 1 to 2. The exponent's bits lie above the others.
_EXPONENT_BIAS = 127
_FRACTION_BITS = 23


@register_jitable
def padded(count: int, multiple: int = WIDTH) -> int:
    """Return `count` rounded up to a `multiple`, which is a power of 2. Both Python and kernels may call this."""
    return (count + multiple - 1) & -multiple


# Helpers for emitting instructions.


def primitive(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator that turns `emit(builder, *values)` into a function that kernels can call.

    The arguments of a call are cast to the types in `signature`, which is how a plain number becomes lanes.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Builder, call_signature: Any, call_arguments: Any) -> Value:
            # numba hands over the `*arguments` of a call as one tuple.
            values = cgutils.unpack_tuple(builder, call_arguments[0])
            given_types = call_signature.args[0]
            arguments = []
            for value, given_type, wanted_type in zip(values, given_types, signature.args, strict=True):
                arguments.append(context.cast(builder, value, given_type, wanted_type))
            result = emit(builder, *arguments)
            if result is None:
                return context.get_dummy_value()
            return result

        def resolve_types(_typing_context: Any, *argument_types: Any) -> Any:
            call_signature = signature.return_type(types.StarArgTuple.from_types(argument_types))
            return call_signature, generate

        return intrinsic(resolve_types)

    return decorate


def emit_load(builder: Builder, start: Value, offset: Value, vector_type: Any) -> Value:
    """Read a vector from `start[offset:]`, which need only be aligned as a single float is."""
    address = builder.bitcast(builder.gep(start, [offset]), vector_type.as_pointer())
    return builder.load(address, align=FLOAT_BYTES)


def emit_store(builder: Builder, start: Value, offset: Value, vector: Value) -> None:
    """Write a vector to `start[offset:]`, which need only be aligned as a single float is."""
    address = builder.bitcast(builder.gep(start, [offset]), vector.type.as_pointer())
    builder.store(vector, address, align=FLOAT_BYTES)


def emit_shuffle(builder: Builder, left: Value, right: Value, picks: Iterable[int]) -> Value:
    """Return a vector of the lanes at `picks`, which count through `left` and then on through `right`."""
    indices = list(picks)
    mask = ir.Constant(ir.VectorType(_INT32, len(indices)), indices)
    return builder.shuffle_vector(left, right, mask)


def emit_broadcast(builder: Builder, number: Value, vector_type: Any) -> Value:
    """Return a vector with `number` in every lane."""
    undefined = ir.Constant(vector_type, ir.Undefined)
    in_first_lane = builder.insert_element(undefined, number, _INT32(0))
    return emit_shuffle(builder, in_first_lane, undefined, [0] * vector_type.count)


def zero_vector(vector_type: Any) -> Value:
    return ir.Constant(vector_type, None)


def _integer_lanes(number: int) -> Value:
    return ir.Constant(_INT_LANES, [number] * CHUNK)


def _emit_slice(builder: Builder, vector: Value, start: int, stop: int) -> Value:
    return emit_shuffle(builder, vector, vector, range(start, stop))


def _emit_fold(builder: Builder, vector: Value, join: Callable[[Value, Value], Value], n_lanes: int) -> Value:
    """Join the two halves of `vector`, lane by lane, until only `n_lanes` are left."""
    while vector.type.count > n_lanes:
        half = vector.type.count // 2
        lower = _emit_slice(builder, vector, 0, half)
        upper = _emit_slice(builder, vector, half, 2 * half)
        vector = join(lower, upper)
    return vector


def _emit_sum(builder: Builder, vector: Value) -> Value:
    one_lane = _emit_fold(builder, vector, builder.fadd, 1)
    return builder.extract_element(one_lane, _INT32(0))


def _emit_none_true(builder: Builder, flags: Value) -> Value:
    """Return whether the flag of every lane is false."""
    # A true flag widens to -1. The lanes are joined into one register, whose sign bits are read as one integer.
    widened = builder.sext(flags, _INT_LANES)
    joined = _emit_fold(builder, widened, builder.or_, WIDTH)
    is_negative = builder.icmp_signed("<", joined, zero_vector(joined.type))
    bits = builder.bitcast(is_negative, ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", bits, bits.type(0))


def _emit_llvm_function(builder: Builder, name: str, value: Value) -> Value:
    """Apply one of LLVM's own functions, such as `sqrt`, to every lane."""
    function_type = ir.FunctionType(_FLOAT_LANES, [_FLOAT_LANES])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{CHUNK}f32")
    return builder.call(function, [value])


# The type, its cast from a number, and its operators.


class _LanesType(types.Type):
    """The type as numba's type inference knows it."""

    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells numba to hold the type as one LLVM vector."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOAT_LANES)


_LANES = _LanesType()
FLOAT_POINTER = types.CPointer(types.float32)


@lower_cast(types.Number, _LanesType)
def _cast_number_to_lanes(context: Any, builder: Builder, number_type: Any, _lanes_type: Any, number: Value) -> Value:
    as_float32 = context.cast(builder, number, number_type, types.float32)
    return emit_broadcast(builder, as_float32, _FLOAT_LANES)


def _define_operator(python_operator: Any, instruction: str) -> None:
    """Make an operator such as `+` work between lanes, and between lanes and a number in either order."""

    @type_callable(python_operator)
    def declare_types(_typing_context: Any) -> Any:
        def result_type(left: Any, right: Any) -> Any:
            both_fit = isinstance(left, _LanesType | types.Number) and isinstance(right, _LanesType | types.Number)
            if both_fit and _LANES in (left, right):
                return _LANES
            return None

        return result_type

    def generate(context: Any, builder: Builder, signature: Any, operands: Any) -> Value:
        left = context.cast(builder, operands[0], signature.args[0], _LANES)
        right = context.cast(builder, operands[1], signature.args[1], _LANES)
        return getattr(builder, instruction)(left, right, flags=FUSE)

    lower_builtin(python_operator, _LanesType, _LanesType)(generate)
    lower_builtin(python_operator, _LanesType, types.Number)(generate)
    lower_builtin(python_operator, types.Number, _LanesType)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


# Memory.


@intrinsic
def pointer(_typing_context: Any, array: Any) -> Any:
    """Return the address of a contiguous array, which the caller must keep alive."""

    def generate(context: Any, builder: Builder, signature: Any, arguments: Any) -> Value:
        array_struct = context.make_array(signature.args[0])
        return array_struct(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


@intrinsic
def at(_typing_context: Any, start: Any, offset: Any) -> Any:
    """Return the address that lies `offset` items after `start`."""

    def generate(_context: Any, builder: Builder, _signature: Any, arguments: Any) -> Value:
        return builder.gep(arguments[0], [arguments[1]])

    return start(start, types.intp), generate


@primitive(_LANES(FLOAT_POINTER, types.intp))
def load(builder: Builder, start: Value, offset: Value) -> Value:
    """Return `start[offset : offset + CHUNK]` as lanes."""
    return emit_load(builder, start, offset, _FLOAT_LANES)


@primitive(types.none(FLOAT_POINTER, types.intp, _LANES))
def store(builder: Builder, start: Value, offset: Value, value: Value) -> None:
    """Write lanes to `start[offset : offset + CHUNK]`."""
    emit_store(builder, start, offset, value)


@primitive(types.none(FLOAT_POINTER, FLOAT_POINTER))
def copy_register(builder: Builder, out: Value, source: Value) -> None:
    """Do `out[:WIDTH] = source[:WIDTH]`."""
    register = emit_load(builder, source, _INT32(0), REGISTER)
    emit_store(builder, out, _INT32(0), register)


@primitive(types.none(FLOAT_POINTER, FLOAT_POINTER))
def add_register(builder: Builder, out: Value, source: Value) -> None:
    """Do `out[:WIDTH] += source[:WIDTH]`."""
    total = emit_load(builder, out, _INT32(0), REGISTER)
    added = emit_load(builder, source, _INT32(0), REGISTER)
    emit_store(builder, out, _INT32(0), builder.fadd(total, added))


# Operations on each lane by itself.


@primitive(_LANES(_LANES))
def broadcast(builder: Builder, number: Value) -> Value:
    """Return `number` in every lane, to start a variable that will hold lanes. The cast does all the work."""
    return number


@primitive(_LANES(_LANES, _LANES, _LANES, _LANES))
def where_greater(builder: Builder, left: Value, right: Value, then: Value, otherwise: Value) -> Value:
    """Return what `np.where(left > right, then, otherwise)` would."""
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


@primitive(_LANES(_LANES, _LANES))
def maximum(builder: Builder, left: Value, right: Value) -> Value:
    """Return the greater number in each lane, or `right` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@primitive(_LANES(_LANES, _LANES))
def minimum(builder: Builder, left: Value, right: Value) -> Value:
    """Return the lesser number in each lane, or `left` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), right, left)


@primitive(_LANES(_LANES))
def sqrt(builder: Builder, value: Value) -> Value:
    return _emit_llvm_function(builder, "sqrt", value)


@primitive(_LANES(_LANES))
def absolute(builder: Builder, value: Value) -> Value:
    return _emit_llvm_function(builder, "fabs", value)


@primitive(_LANES(_LANES))
def round_to_integer(builder: Builder, value: Value) -> Value:
    return _emit_llvm_function(builder, "rint", value)


@primitive(_LANES(_LANES))
def exp2_of_integer(builder: Builder, power: Value) -> Value:
    """Return `2 ** power` for a whole power, which is written straight into the exponent's bits."""
    exponent = builder.add(builder.fptosi(power, _INT_LANES), _integer_lanes(_EXPONENT_BIAS))
    bits = builder.shl(exponent, _integer_lanes(_FRACTION_BITS))
    return builder.bitcast(bits, _FLOAT_LANES)


@primitive(_LANES(_LANES))
def floor_log2(builder: Builder, value: Value) -> Value:
    """Return a positive number's logarithm to base 2, rounded down, which is read straight from the exponent's bits."""
    bits = builder.bitcast(value, _INT_LANES)
    exponent = builder.lshr(bits, _integer_lanes(_FRACTION_BITS))
    return builder.sitofp(builder.sub(exponent, _integer_lanes(_EXPONENT_BIAS)), _FLOAT_LANES)


# Operations across the lanes, which give one flag or one number.


@primitive(types.boolean(_LANES))
def all_zero(builder: Builder, value: Value) -> Value:
    """Return whether every lane is zero."""
    return _emit_none_true(builder, builder.fcmp_unordered("!=", value, zero_vector(_FLOAT_LANES)))


@primitive(types.boolean(_LANES, _LANES))
def all_greater(builder: Builder, left: Value, right: Value) -> Value:
    """Return whether `left > right` in every lane."""
    return _emit_none_true(builder, builder.fcmp_unordered("<=", left, right))


@primitive(types.float32(_LANES))
def lane_sum(builder: Builder, value: Value) -> Value:
    """Return the sum of the lanes."""
    return _emit_sum(builder, value)


@primitive(types.float32(_LANES, _LANES))
def dot(builder: Builder, left: Value, right: Value) -> Value:
    """Return the sum of the lanes' products."""
    # The products are gathered in one narrow register, whose lanes are added up last.
    total = None
    for start in range(0, CHUNK, WIDTH):
        left_part = _emit_slice(builder, left, start, start + WIDTH)
        right_part = _emit_slice(builder, right, start, start + WIDTH)
        term = builder.fmul(left_part, right_part, flags=FUSE)
        total = term if total is None else builder.fadd(total, term, flags=FUSE)
    return _emit_sum(builder, total)
