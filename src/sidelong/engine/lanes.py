"""Vectors of small integers for Numba, so that a kernel keeps 32 pairs in registers.

They are LLVM's portable vectors, which become AVX-512, AVX2 or NEON instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32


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


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes that begin at `start` in a flat array."""
    bits = array.dtype.bitwidth

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), _vector(bits).as_pointer())
        return builder.load(pointer, align=1)

    return _Lanes(bits)(array, types.intp), emit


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
        bits = builder.bitcast(builder.icmp_signed(">=", *values), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit
