"""Matrix views of contiguous arrays. numba's own need the runtime that kernels go without."""

from typing import Any

from numba.core import types
from numba.core.extending import intrinsic
from numba.np.arrayobj import populate_array


def _strided_matrix(array: types.Array) -> types.Array:
    return types.Array(array.dtype, 2, "A")


@intrinsic
def as_matrix(typing: Any, array: types.Array, start: Any, rows: Any, columns: Any) -> Any:
    """A row-major view, [rows, columns], of a contiguous array's elements from `start` on."""
    matrix = _strided_matrix(array)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, start, rows, columns = values
        source = context.make_array(array)(context, builder, source)
        size = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        view = context.make_array(matrix)(context, builder)
        data, strides = builder.gep(source.data, [start]), [builder.mul(columns, size), size]
        return populate_array(view, data, [rows, columns], strides, size, None)._getvalue()

    return matrix(array, types.intp, types.intp, types.intp), generate


@intrinsic
def any_layout(typing: Any, matrix: types.Array) -> Any:
    """The same matrix, typed as strided, so that a routine that takes it is compiled once."""
    return _strided_matrix(matrix)(matrix), lambda context, builder, signature, values: values[0]


@intrinsic
def repeated(typing: Any, row: types.Array, count: Any) -> Any:
    """A view, [count, n], in which every row is row[1, n]."""
    matrix = _strided_matrix(row)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(row)(context, builder, values[0])
        shape = [values[1], builder.extract_value(source.shape, 1)]
        strides = [context.get_constant(types.intp, 0), source.itemsize]
        view = context.make_array(matrix)(context, builder)
        return populate_array(view, source.data, shape, strides, source.itemsize, None)._getvalue()

    return matrix(row, types.intp), generate
