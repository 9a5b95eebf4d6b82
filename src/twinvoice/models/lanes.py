"""The processor's vector registers as values in a kernel.

numba vectorises a plain loop, but cannot keep a tile of sums in registers across one, as a fast matrix
product must. A loop over registers also compiles much sooner than one that is to be vectorised.

Each function here is an instruction or two, which LLVM translates for any processor. numba calls
it with the types of its arguments, and takes back a signature and a function that writes the instructions.

Oracle of the compiled kernels: tests/models/test_kernels.py::test_the_products_are_numpys
"""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.base import BaseContext
from numba.core.codegen import get_host_cpu_features
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import intrinsic, models, register_model

_STATED: str | None = config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = get_host_cpu_features() if _STATED is None else _STATED  # what numba compiles for
BYTES = 64 if "+avx512f" in _FEATURES else 32  # of a register; ARM pairs two of its own

Values = Sequence[ir.Value]
Typed = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Values], ir.Value | None]]


class Lanes(types.Type):
    """As many floats as fill a register."""

    def __init__(self, real: types.Type) -> None:
        self.real, self.count = real, BYTES // (4 if real == types.float32 else 8)
        super().__init__(f"Lanes({real}, {self.count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.real).get_value_type(), lanes.count))


def instruction(definition: Callable[..., Typed]) -> Callable:
    """numba's `intrinsic`. Kernels call the result without the first argument, and get values in place of types."""
    return intrinsic(definition)


def _address(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
    """Of the lanes that start at matrix[row, column], which are the first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, matrix, values[1:3])
    return builder.bitcast(pointer, context.get_value_type(Lanes(kind.dtype)).as_pointer())


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, values: Values) -> ir.Value:
    """One of LLVM's own functions, whose full name ends with the type of the last value."""
    vector = values[-1].type
    kind = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values, fastmath=("reassoc",))


@instruction
def keep_loops_rolled(_: object) -> Typed:
    """Ask LLVM for short code in the kernel that calls this. Loops over registers run no faster for being unrolled."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> None:
        builder.function.attributes.add("optsize")
        builder.function.attributes.add("noinline")  # or its callers would unroll it

    return types.none(), write


def _spread(builder: ir.IRBuilder, vector: ir.VectorType, value: ir.Value) -> ir.Value:
    index = ir.IntType(32)
    first = builder.insert_element(vector(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


@instruction
def filled(_: object, matrix: types.Array, number: types.Number) -> Typed:
    """`number` in every lane, in the precision of `matrix`."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return _spread(builder, context.get_value_type(signature.return_type), values[1])

    return Lanes(matrix.dtype)(matrix, matrix.dtype), write


@instruction
def load(_: object, matrix: types.Array, row: types.Integer, column: types.Integer) -> Typed:
    """The values from matrix[row, column] on. Nothing checks that the row has that many."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.load(_address(context, builder, signature, values), align=1)

    return Lanes(matrix.dtype)(matrix, types.intp, types.intp), write


@instruction
def repeat(_: object, matrix: types.Array, row: types.Integer, column: types.Integer) -> Typed:
    """matrix[row, column] in every lane."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        vector = context.get_value_type(signature.return_type)
        address = builder.bitcast(_address(context, builder, signature, values), vector.element.as_pointer())
        return _spread(builder, vector, builder.load(address))

    return Lanes(matrix.dtype)(matrix, types.intp, types.intp), write


@instruction
def store(_: object, matrix: types.Array, row: types.Integer, column: types.Integer, lanes: Lanes) -> Typed:
    """The reverse of `load`."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=1)

    return types.none(matrix, types.intp, types.intp, Lanes(matrix.dtype)), write


@instruction
def multiply_add(_: object, a: Lanes, b: Lanes, c: Lanes) -> Typed:
    """a * b + c in each lane."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return _call(builder, "fmuladd", values[0].type, values)

    return a(a, a, a), write


def _arithmetic(operation: Callable[..., ir.Value]) -> Callable:
    def in_each_lane(_: object, a: Lanes, b: Lanes) -> Typed:
        def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
            return operation(builder, *values)

        return a(a, a), write

    return instruction(in_each_lane)


add = _arithmetic(ir.IRBuilder.fadd)
subtract = _arithmetic(ir.IRBuilder.fsub)
multiply = _arithmetic(ir.IRBuilder.fmul)
divide = _arithmetic(ir.IRBuilder.fdiv)


@instruction
def if_greater(_: object, a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Typed:
    """`then if a > b else otherwise` in each lane."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return a(a, a, a, a), write


@instruction
def total(_: object, lanes: Lanes) -> Typed:
    """The sum of the lanes."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        real = values[0].type.element
        return _call(builder, "vector.reduce.fadd", real, [real(-0.0), values[0]])

    return lanes.real(lanes), write


@instruction
def multiplied(_: object, lanes: Lanes) -> Typed:
    """The product of the lanes, in double precision."""

    def write(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values) -> ir.Value:
        double = ir.DoubleType()
        widened = builder.fpext(values[0], ir.VectorType(double, lanes.count))
        return _call(builder, "vector.reduce.fmul", double, [double(1.0), widened])

    return types.float64(lanes), write
