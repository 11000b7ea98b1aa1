"""Vectors of small integers for Numba, so that a kernel keeps 64 pairs in registers.

They are LLVM's portable vectors, which become AVX-512, AVX2 or NEON instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64


class _Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"Lanes{bits}")


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _vector(kind.bits))


def _elementwise(name: str) -> Callable[..., Any]:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            kind = ir.FunctionType(_vector(left.bits), [_vector(left.bits)] * 2)
            symbol = f"llvm.{name}.v{LANES}i{left.bits}"
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, symbol), values
            )

        return left(left, right), emit

    return operation


add = _elementwise("sadd.sat")  # stops at the ends of the range
larger = _elementwise("smax")
smaller = _elementwise("smin")


def _pointer(context: Any, builder: Any, array: Any, values: Any) -> Any:
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(
        builder.gep(data, [values[1]]), _vector(array.dtype.bitwidth).as_pointer()
    )


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes that begin at `start` in a flat array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, values), align=1)

    return _Lanes(array.dtype.bitwidth)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _pointer(context, builder, array, values), align=1)

    return types.void(array, types.intp, _Lanes(array.dtype.bitwidth)), emit


@intrinsic
def shrunk(_: Any, value: Any, factor: Any) -> Any:
    """16-bit lanes times a positive `factor` / 65,536, rounded up."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        # Negated twice, since the machine's instruction rounds down.
        wide = [builder.sext(each, _vector(32)) for each in (values[0], builder.neg(values[1]))]
        high = builder.ashr(builder.mul(*wide), _vector(32)([16] * LANES))
        return builder.neg(builder.trunc(high, _vector(16)))

    return _Lanes(16)(_Lanes(16), _Lanes(16)), emit


@intrinsic
def narrowed(_: Any, value: Any) -> Any:
    """16-bit lanes as 8-bit ones, stopping at the ends of the range."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        [clipped] = values
        for beyond, end in ((">", 127), ("<", -128)):
            ends = _vector(16)([end] * LANES)
            clipped = builder.select(builder.icmp_signed(beyond, clipped, ends), ends, clipped)
        return builder.trunc(clipped, _vector(8))

    return _Lanes(8)(_Lanes(16)), emit


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(_vector(value.bitwidth)(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _vector(32)(None))

    return _Lanes(value.bitwidth)(value), emit


@intrinsic
def at_least(_: Any, left: Any, right: Any) -> Any:
    """An integer with one bit for each lane where `left` is at least `right`."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.bitcast(builder.icmp_signed(">=", *values), ir.IntType(LANES))

    return types.int64(left, right), emit
