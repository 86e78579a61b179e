"""A vector of floats, two registers wide, that kernels use like a number.

The layers of these networks are too short for the compiler to vectorise loops over them well,
so kernels say so themselves. LLVM maps the vectors onto whatever the CPU has. Nothing here sums
across lanes, so results do not depend on the width.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.extending import intrinsic, models, overload, register_model

from sekf_transfer.models.kernels.jit import CPU_FEATURES

# The width of a vector, and how many fit in registers beside the operands of a sum.
_BITS, REGISTERS = (1024, 8) if "+avx512f" in CPU_FEATURES else (512, 4)
_I32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.count = dtype, _BITS // dtype.bitwidth
        self.suffix = f"v{self.count}f{dtype.bitwidth}"
        super().__init__(f"Lanes({self.suffix})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _call(builder: Any, name: str, result: ir.Type, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    empty = ir.VectorType(scalar.type, count)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _I32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_I32, count)(None))


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors of the result's type, with numbers repeated in every lane."""
    lanes = signature.return_type
    return [
        value
        if isinstance(kind, Lanes)
        else _repeat(builder, context.cast(builder, value, kind, lanes.dtype), lanes.count)
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _locate(context: Any, builder: Any, kind: types.Array, values: Any) -> tuple[Any, Any, Any]:
    """The address of matrix[i, j], whether a whole vector fits from there, and which lanes do."""
    lanes, (i, j) = Lanes(kind.dtype), values[1:3]
    matrix = context.make_array(kind)(context, builder, values[0])
    row = cgutils.pointer_add(
        builder, matrix.data, builder.mul(i, builder.extract_value(matrix.strides, 0))
    )
    address = builder.bitcast(builder.gep(row, [j]), context.get_value_type(lanes).as_pointer())
    room = builder.trunc(builder.sub(builder.extract_value(matrix.shape, 1), j), _I32)
    positions = ir.VectorType(_I32, lanes.count)(list(range(lanes.count)))
    inside = builder.icmp_signed("<", positions, _repeat(builder, room, lanes.count))
    return address, builder.icmp_signed(">=", room, _I32(lanes.count)), inside


@intrinsic
def width(typing: Any, matrix: types.Array) -> Any:
    """How many of the matrix's elements one vector holds."""
    count = Lanes(matrix.dtype).count
    return types.intp(matrix), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def zeros(typing: Any, matrix: types.Array) -> Any:
    """A vector of zeros, of the matrix's precision."""
    lanes = Lanes(matrix.dtype)
    return lanes(matrix), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def registers(typing: Any, matrix: types.Array) -> Any:
    """Room for REGISTERS vectors, which stay in registers if loops over them have fixed bounds."""
    lanes = Lanes(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(lanes)
        room = cgutils.alloca_once(builder, ir.ArrayType(vector, REGISTERS))
        return builder.bitcast(room, vector.as_pointer())

    return types.CPointer(lanes)(matrix), generate


@intrinsic
def load(typing: Any, matrix: types.Array, i: Any, j: Any) -> Any:
    """matrix[i, j : j + width], with zeros past the row's end. Rows must be contiguous."""
    lanes = Lanes(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, fits, inside = _locate(context, builder, matrix, values)
        vector = context.get_value_type(lanes)
        result = cgutils.alloca_once(builder, vector)
        with builder.if_else(fits) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=4, typ=vector), result)
            with part:
                name = f"llvm.masked.load.{lanes.suffix}.p0"
                loaded = _call(builder, name, vector, address, _I32(4), inside, vector(None))
                builder.store(loaded, result)
        return builder.load(result)

    return lanes(matrix, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, matrix: types.Array, i: Any, j: Any, vector: Lanes) -> Any:
    """matrix[i, j : j + width] = vector, stopping at the row's end. Rows must be contiguous."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, fits, inside = _locate(context, builder, matrix, values)
        with builder.if_else(fits) as (whole, part):
            with whole:
                builder.store(values[3], address, align=4)
            with part:
                name = f"llvm.masked.store.{vector.suffix}.p0"
                _call(builder, name, ir.VoidType(), values[3], address, _I32(4), inside)

    return types.void(matrix, types.intp, types.intp, Lanes(matrix.dtype)), generate


@intrinsic
def fma(typing: Any, a: Any, b: Lanes, c: Any) -> Any:
    """a * b + c in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = _vectors(context, builder, signature, values)
        return _call(builder, f"llvm.fmuladd.{b.suffix}", vectors[0].type, *vectors)

    return b(a, b, c), generate


@intrinsic
def clip(typing: Any, x: Lanes, low: Any, high: Any) -> Any:
    """x, kept between two bounds. NaN stays NaN."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x, low, high = _vectors(context, builder, signature, values)
        x = builder.select(builder.fcmp_ordered("<", x, low), low, x)
        return builder.select(builder.fcmp_ordered(">", x, high), high, x)

    return x(x, low, high), generate


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    """Give vectors an arithmetic operator, with a vector or a number on the other side."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*_vectors(context, builder, signature, values))

        return (a if isinstance(a, Lanes) else b)(a, b), generate

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def select(a, b):  # type: ignore[no-untyped-def]
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
