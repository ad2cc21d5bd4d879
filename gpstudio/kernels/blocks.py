"""A Numba type for one block of rows: 64 doubles that kernels add, compare and multiply as a whole.

A block is an LLVM vector, which the compiler cuts into whatever registers the CPU has. So every operation on one is
vectorised by construction, and sums come out the same on every CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

ROWS = 64

Block = Any  # in annotations: ROWS doubles, or ROWS truth values

_DOUBLES = ir.VectorType(ir.DoubleType(), ROWS)
_INTEGERS = ir.VectorType(ir.IntType(64), ROWS)
_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_WHOLE_NUMBERS_START = float(2**_MANTISSA_BITS)  # from here up, a double's low bits count in ones


class _VectorType(types.Type):
    def __init__(self, name: str, layout: ir.VectorType) -> None:
        super().__init__(name)
        self.layout = layout


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.layout)


_BLOCK = _VectorType("block", _DOUBLES)
_MASK = _VectorType("mask", ir.VectorType(ir.IntType(1), ROWS))


def _lanes(indices: list[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)


def _as_vector(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> ir.Value:
    """A plain number stands for a block that repeats it."""
    if isinstance(kind, _VectorType):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first_lane = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first_lane, first_lane, _lanes([0] * ROWS))


def _lowering(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, value, kind) for value, kind in pairs))

    return lower


def _define_operator(symbol: Any, operand: _VectorType, result: _VectorType, emit: Callable[..., ir.Value]) -> None:
    type_callable(symbol)(lambda context: lambda left, right: result if operand in (left, right) else None)
    for kinds in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(symbol, *kinds)(_lowering(emit))


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


for _symbol, _in_place, _emit in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    _define_operator(_symbol, _BLOCK, _BLOCK, _emit)
    _define_operator(_in_place, _BLOCK, _BLOCK, _emit)
for _symbol, _sign in ((operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")):
    _define_operator(_symbol, _BLOCK, _MASK, _comparison(_sign))


def _call_llvm(name: str) -> Callable[..., ir.Value]:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        signature = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(operands))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{ROWS}f64"), operands)

    return emit


def _unary(emit: Callable[..., ir.Value], result: types.Type = _BLOCK) -> Any:
    return intrinsic(lambda typing, operand: (result(operand), _lowering(emit)))


def _ternary(emit: Callable[..., ir.Value]) -> Any:
    return intrinsic(lambda typing, first, second, third: (_BLOCK(first, second, third), _lowering(emit)))


def _emit_total(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    width = ROWS
    while width > 1:
        width //= 2
        low, high = (_lanes(list(range(start, start + width))) for start in (0, width))
        vector = builder.fadd(builder.shuffle_vector(vector, vector, low), builder.shuffle_vector(vector, vector, high))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _emit_any(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.icmp_unsigned("!=", builder.bitcast(mask, ir.IntType(ROWS)), ir.IntType(ROWS)(0))


def _emit_count(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.ctpop(builder.bitcast(mask, ir.IntType(ROWS)))


def _emit_power_of_two(builder: ir.IRBuilder, exponent: ir.Value) -> ir.Value:
    biased = builder.bitcast(builder.fadd(exponent, _DOUBLES(_WHOLE_NUMBERS_START + _EXPONENT_BIAS)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _DOUBLES)


def _emit_binary_exponent(builder: ir.IRBuilder, positive: ir.Value) -> ir.Value:
    biased = builder.lshr(builder.bitcast(positive, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
    shifted = builder.or_(biased, builder.bitcast(_DOUBLES(_WHOLE_NUMBERS_START), _INTEGERS))
    return builder.fsub(builder.bitcast(shifted, _DOUBLES), _DOUBLES(_WHOLE_NUMBERS_START + _EXPONENT_BIAS))


def _emit_mantissa(builder: ir.IRBuilder, positive: ir.Value) -> ir.Value:
    fraction = builder.and_(builder.bitcast(positive, _INTEGERS), _INTEGERS(2**_MANTISSA_BITS - 1))
    return builder.bitcast(builder.or_(fraction, _INTEGERS(_EXPONENT_BIAS << _MANTISSA_BITS)), _DOUBLES)


filled = _unary(lambda builder, vector: vector)
magnitude = _unary(_call_llvm("llvm.fabs"))
square_root = _unary(_call_llvm("llvm.sqrt"))
nearest_whole = _unary(_call_llvm("llvm.rint"))
power_of_two = _unary(_emit_power_of_two)  # of whole numbers from -1022 to 1023
binary_exponent = _unary(_emit_binary_exponent)  # a positive, normal x is mantissa(x) * 2**binary_exponent(x)
mantissa = _unary(_emit_mantissa)
total = _unary(_emit_total, types.float64)
any_true = _unary(_emit_any, types.boolean)
count_true = _unary(_emit_count, types.int64)
first_row = _unary(lambda builder, vector: builder.extract_element(vector, ir.IntType(32)(0)), types.float64)
multiply_add = _ternary(_call_llvm("llvm.fma"))  # first*second + third, rounded once
where = _ternary(ir.IRBuilder.select)


@intrinsic
def either(typing: Any, condition: types.Boolean, then: types.Float, otherwise: types.Float) -> Any:
    """A choice between two numbers without a branch, for a condition that the CPU cannot foresee."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        bits = ir.IntType(64)
        first, second = (builder.bitcast(number, bits) for number in arguments[1:])
        chosen = builder.select(arguments[0], first, second)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return builder.bitcast(chosen, ir.DoubleType())

    return types.float64(types.boolean, types.float64, types.float64), lower


@intrinsic
def polynomial(typing: Any, argument: types.Type, coefficients: types.UniTuple) -> Any:
    """Horner's rule, for a tuple of coefficients that starts with the constant term."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        numbers = cgutils.unpack_tuple(builder, arguments[1])
        *lower_terms, result = (_as_vector(context, builder, number, types.float64) for number in numbers)
        for coefficient in reversed(lower_terms):
            result = _call_llvm("llvm.fma")(builder, result, arguments[0], coefficient)
        return result

    return _BLOCK(argument, coefficients), lower


def _address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
    array = signature.args[0]
    assert array.layout == "C" and array.dtype == types.float64
    start = builder.bitcast(context.make_array(array)(context, builder, arguments[0]).data, _DOUBLES.as_pointer())
    return builder.gep(start, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


@intrinsic
def load(typing: Any, array: types.Array, index: types.Integer) -> Any:
    """The index-th block of a contiguous array of any shape. Bounds are not checked."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _BLOCK(array, index), lower


@intrinsic
def store(typing: Any, array: types.Array, index: types.Integer, block: types.Type) -> Any:
    """Overwrite the index-th block of a contiguous array."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, index, _BLOCK), lower
