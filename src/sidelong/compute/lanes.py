"""Vectors for Numba, so that a kernel keeps many pairs, people or states in registers.

They are LLVM's portable vectors, which become AVX-512, AVX2 or NEON instructions. Sums of integers
stop at the ends of their range. Floats take + - * / and comparisons, which give 1 or 0, also with
a plain number. Places count from the start of a C-ordered array of any shape, and are not checked.

Numba's cache does not notice a change here: delete it, or touch the files that use these.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 64  # of int8 or int16
FLOAT_LANES = 32  # of float32

_ANY_ORDER = ("reassoc", "contract")


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.real = dtype, dtype == types.float32
        super().__init__(name=f"Lanes({dtype})")

    @property
    def vector(self) -> Any:
        if self.real:
            return ir.VectorType(ir.FloatType(), FLOAT_LANES)
        return _integers(self.dtype.bitwidth)


def _integers(bits: int, count: int = LANES) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


_FLOATS, _SHORTS, _BYTES = map(_Lanes, (types.float32, types.int16, types.int8))


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _pointer(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _Lanes(array.dtype).vector.as_pointer())


def _repeated(builder: Any, kind: _Lanes, value: Any) -> Any:
    first = builder.insert_element(kind.vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _integers(32, kind.vector.count)(None))


def _call(builder: Any, name: str, result: Any, values: Any, flags: tuple[str, ...] = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, values, fastmath=flags)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values), align=1)

    return (_Lanes(array.dtype)(array, types.intp), emit) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, array, values), align=1)

    signature = types.void(array, types.intp, _Lanes(array.dtype))
    return (signature, emit) if array.layout == "C" else None


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    kind = _FLOATS if isinstance(value, types.Float) else _Lanes(value)

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _repeated(builder, kind, values[0])

    return kind(kind.dtype), emit


def _on_floats(symbols: list[Any], instruction: Callable[..., Any]) -> None:
    def result(left: Any, right: Any) -> Any:
        return _FLOATS if _FLOATS in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def spread(value: Any, kind: Any) -> Any:
            if kind == _FLOATS:
                return value
            return _repeated(builder, _FLOATS, context.cast(builder, value, kind, types.float32))

        return instruction(builder, *map(spread, values, signature.args, strict=True))

    for symbol in symbols:
        type_callable(symbol)(lambda _: result)
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(symbol, *kinds)(emit)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=_ANY_ORDER)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.uitofp(
        builder.fcmp_ordered(sign, left, right), _FLOATS.vector
    )


_on_floats([operator.add, operator.iadd], _arithmetic("fadd"))
_on_floats([operator.sub], _arithmetic("fsub"))
_on_floats([operator.mul, operator.imul], _arithmetic("fmul"))
_on_floats([operator.truediv], _arithmetic("fdiv"))
_on_floats([operator.eq], _comparison("=="))
_on_floats([operator.gt], _comparison(">"))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of float lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        name, real = f"vector.reduce.fadd.v{FLOAT_LANES}f32", ir.FloatType()
        return _call(builder, name, real, [real(-0.0), *values], _ANY_ORDER)

    return types.float32(_FLOATS), emit


def _on_integers(name: str) -> Callable[..., Any]:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return _call(builder, f"{name}.v{LANES}i{left.dtype.bitwidth}", left.vector, values)

        return left(left, left), emit

    return operation


add, larger, smaller = map(_on_integers, ("sadd.sat", "smax", "smin"))


@intrinsic
def shrunk(_: Any, value: Any, factor: Any) -> Any:
    """16-bit lanes times a positive `factor` / 65,536, rounded up."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        # Negated twice, since the machine's instruction rounds down.
        wide = [builder.sext(each, _integers(32)) for each in (values[0], builder.neg(values[1]))]
        high = builder.ashr(builder.mul(*wide), _integers(32)([16] * LANES))
        return builder.neg(builder.trunc(high, _SHORTS.vector))

    return _SHORTS(_SHORTS, _SHORTS), emit


@intrinsic
def narrowed(_: Any, value: Any) -> Any:
    """16-bit lanes as 8-bit ones, stopping at the ends of the range."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        [clipped] = values
        for beyond, end in ((">", 127), ("<", -128)):
            ends = _SHORTS.vector([end] * LANES)
            clipped = builder.select(builder.icmp_signed(beyond, clipped, ends), ends, clipped)
        return builder.trunc(clipped, _BYTES.vector)

    return _BYTES(_SHORTS), emit


@intrinsic
def at_least(_: Any, left: Any, right: Any) -> Any:
    """An integer with one bit for each integer lane where `left` is at least `right`."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.bitcast(builder.icmp_signed(">=", *values), ir.IntType(LANES))

    return types.int64(left, left), emit
