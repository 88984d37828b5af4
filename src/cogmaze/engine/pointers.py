"""Raw pointers for the innermost loops, where Numba's check for negative indices is too slow."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def point_to(typing_context: Any, array: Any, first: Any) -> Any:
    """Point to an item of a contiguous array of numbers, counting as if it were flat."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.gep(data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.intp), generate


@intrinsic
def span(typing_context: Any, pointer: Any, first: Any, length: Any) -> Any:
    """Return some items as an array that cannot be changed, and so is safe to give to a rule."""
    kind = types.Array(pointer.dtype, 1, "C", readonly=True)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        found = context.make_array(kind)(context, builder)
        data = builder.gep(arguments[0], [arguments[1]])
        size = context.get_constant(types.intp, pointer.dtype.bitwidth // 8)
        shape = {"shape": [arguments[2]], "strides": [size], "itemsize": size}
        context.populate_array(found, data=data, meminfo=None, **shape)
        return found._getvalue()

    return kind(pointer, types.intp, types.intp), generate


def keep_rolled(builder: Any) -> None:
    """Keep LLVM from unrolling the enclosing loop. It emits no instruction.

    Most loops here go over a few options, so an unrolled one's set-up costs more than it saves.
    """
    nothing = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    nothing.attributes.add("convergent")
    nothing.attributes.add("readnone")
