"""A number type for Numba that holds one value for each of LANES parameter sets.

It is an LLVM vector, so every operation on it is a vector instruction on any processor, and
code written for plain numbers runs on all the sets at once. Arithmetic is IEEE throughout:
a value that diverges stays infinite or NaN, and the fit that it belongs to is impossible.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from cogmaze.rules import maths

LANES = 16
VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_SCALARS = (types.Float, types.Integer, types.Boolean)

Emitter = Callable[..., ir.Value]


class LanesType(types.Type):
    """The Numba type of LANES float64 values."""

    def __init__(self) -> None:
        super().__init__("Lanes")

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        """Promote a scalar to lanes, so that a sum may start as 0.0."""
        return self if isinstance(other, _SCALARS) else None


lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, VECTOR)


def _broadcast(context: Any, builder: Any, scalar_type: Any, _: Any, scalar: Any) -> ir.Value:
    number = context.cast(builder, scalar, scalar_type, types.float64)
    first = builder.insert_element(_all(0.0), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


for _scalar in _SCALARS:
    lower_cast(_scalar, LanesType)(_broadcast)


def _all(number: float) -> ir.Constant:
    return VECTOR([number] * LANES)


def _llvm(name: str) -> Emitter:
    def emit(builder: Any, *operands: ir.Value) -> ir.Value:
        signature = ir.FunctionType(VECTOR, [VECTOR] * len(operands))
        function = cgutils.get_or_insert_function(
            builder.module, signature, f"llvm.{name}.v{LANES}f64"
        )
        return builder.call(function, operands)

    return emit


def _fusing(instruction: str) -> Emitter:
    """Allow a multiplication and an addition to fuse; that assumes nothing about NaN."""
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparing(symbol: str) -> Emitter:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(symbol, a, b), VECTOR)


def _picking(symbol: str) -> Emitter:
    """Emit `a if a <symbol> b else b`. It is one instruction, and passes on a NaN in `b`."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _extreme(symbol: str) -> Emitter:
    """Emit a maximum or minimum that passes on a NaN in either operand."""

    def emit(builder: Any, a: ir.Value, b: ir.Value) -> ir.Value:
        keeps = builder.or_(builder.fcmp_ordered(symbol, a, b), builder.fcmp_unordered("uno", a, a))
        return builder.select(keeps, a, b)

    return emit


def _where(builder: Any, condition: ir.Value, if_true: ir.Value, if_false: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_unordered("!=", condition, _all(0.0)), if_true, if_false)


_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# At these the power of two becomes 0 and infinity, which is right for all beyond them too.
_EXP_LOWEST, _EXP_HIGHEST = -1023 * math.log(2), 1024 * math.log(2)
# Adding this to a small number rounds it to a whole one, and leaves the exponent field of
# that power of two in the lowest bits.
_ROUNDER = 1.5 * 2**52 + 1023


def _exp_series() -> list[float]:
    """Return the best polynomial of degree 10 for exp on ±ln(2)/2, by Chebyshev's economisation."""
    reach = math.log(2) / 2
    taylor = np.array([reach**n / math.factorial(n) for n in range(16)])
    shortened = np.polynomial.chebyshev.cheb2poly(np.polynomial.chebyshev.poly2cheb(taylor)[:11])
    return [1.0, *(shortened / reach ** np.arange(11))[1:].tolist()]


def _exp(builder: Any, x: ir.Value) -> ir.Value:
    """Emit exp(x) = 2^k · exp(r), to a few parts in 10^16. The C library's does not vectorise."""
    fma, series = _llvm("fmuladd"), [_all(coefficient) for coefficient in _exp_series()]
    x = _picking("<")(builder, _all(_EXP_HIGHEST), _picking(">")(builder, _all(_EXP_LOWEST), x))
    shifted = fma(builder, x, _all(1 / math.log(2)), _all(_ROUNDER))
    k = builder.fsub(shifted, _all(_ROUNDER))
    r = fma(builder, k, _all(-_LN2_LOW), fma(builder, k, _all(-_LN2_HIGH), x))
    # Horner's rule on the even and odd terms separately halves the chain of dependent steps.
    square = builder.fmul(r, r)
    even, odd = (
        reduce(lambda total, term: fma(builder, total, square, term), reversed(series[start::2]))
        for start in (0, 1)
    )
    exponent = builder.shl(builder.bitcast(shifted, _BITS), _BITS([52] * LANES))
    return builder.fmul(fma(builder, odd, r, even), builder.bitcast(exponent, VECTOR))


def _log(builder: Any, x: ir.Value) -> ir.Value:
    """Emit log(x) = k · ln 2 + log(m), with m near 1, by the series of 2 · atanh((m-1) / (m+1))."""
    fma = _llvm("fmuladd")
    # Scaling makes a subnormal number an ordinary one.
    is_tiny = builder.fcmp_ordered("<", x, _all(2.0**-1000))
    bits = builder.bitcast(builder.select(is_tiny, builder.fmul(x, _all(2.0**64)), x), _BITS)
    lowest_m = _BITS([int(np.float64(math.sqrt(0.5)).view(np.int64))] * LANES)
    k = builder.ashr(builder.sub(bits, lowest_m), _BITS([52] * LANES))
    m = builder.bitcast(builder.sub(bits, builder.shl(k, _BITS([52] * LANES))), VECTOR)
    k = builder.sitofp(builder.trunc(k, ir.VectorType(ir.IntType(32), LANES)), VECTOR)
    k = builder.fsub(k, builder.select(is_tiny, _all(64.0), _all(0.0)))
    s = builder.fdiv(builder.fsub(m, _all(1.0)), builder.fadd(m, _all(1.0)))
    square, terms = builder.fmul(s, s), (_all(2 / n) for n in range(21, 0, -2))
    series = reduce(lambda total, term: fma(builder, total, square, term), terms)
    found = fma(builder, k, _all(math.log(2)), builder.fmul(s, series))
    found = builder.select(builder.fcmp_unordered("==", x, _all(math.inf)), x, found)
    found = builder.select(builder.fcmp_ordered("==", x, _all(0.0)), _all(-math.inf), found)
    return builder.select(builder.fcmp_ordered("<", x, _all(0.0)), _all(math.nan), found)


def _define(arity: int, emit: Emitter, *functions: Any, on_scalars: bool = False) -> None:
    """Make `functions` emit vector code when any operand is lanes; the others are broadcast."""

    def generic(template: Any, operands: tuple[Any, ...], keywords: Any) -> Any:
        numeric = all(isinstance(operand, (LanesType, *_SCALARS)) for operand in operands)
        if numeric and len(operands) == arity and (on_scalars or lanes in operands):
            return lanes(*[lanes] * arity)
        return None

    for function in functions:
        infer_global(function)(type("LanesTemplate", (AbstractTemplate,), {"generic": generic}))
        lower_builtin(function, *[LanesType] * arity)(
            lambda context, builder, signature, operands: emit(builder, *operands)
        )


def spread(number: float) -> float:
    """Return a number, copied to every lane."""
    return number


_define(1, lambda builder, x: x, spread, on_scalars=True)
_define(1, lambda builder, x: builder.fneg(x), operator.neg)
_define(1, _llvm("fabs"), abs)
_define(2, _fusing("fadd"), operator.add, operator.iadd)
_define(2, _fusing("fsub"), operator.sub, operator.isub)
_define(2, _fusing("fmul"), operator.mul, operator.imul)
_define(2, _fusing("fdiv"), operator.truediv, operator.itruediv)
_define(2, _llvm("pow"), operator.pow, operator.ipow)
_define(2, _comparing("<"), operator.lt)
_define(2, _comparing("<="), operator.le)
_define(2, _comparing(">"), operator.gt)
_define(2, _comparing(">="), operator.ge)
_define(2, _comparing("=="), operator.eq)
_define(2, _comparing("!="), operator.ne)
_define(3, _where, maths.where, on_scalars=True)
for _arity, _emit, _own, _familiar in (
    (1, _exp, maths.exp, math.exp),
    (1, _log, maths.log, math.log),
    (1, _llvm("sqrt"), maths.sqrt, math.sqrt),
    (2, _extreme(">"), maths.maximum, max),
    (2, _extreme("<"), maths.minimum, min),
):
    _define(_arity, _emit, _own, on_scalars=True)
    _define(_arity, _emit, _familiar)


@infer_global(maths.anywhere)
class _Anywhere(AbstractTemplate):
    def generic(self, operands: tuple[Any, ...], keywords: Any) -> Any:
        is_number = len(operands) == 1 and isinstance(operands[0], (LanesType, *_SCALARS))
        return types.boolean(lanes) if is_number else None


@lower_builtin(maths.anywhere, LanesType)
def _anywhere(context: Any, builder: Any, signature: Any, operands: Any) -> ir.Value:
    flags = builder.bitcast(builder.fcmp_unordered("!=", operands[0], _all(0.0)), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@intrinsic
def first_lane(typing_context: Any, number: Any) -> Any:
    """Return the value in the first lane, or NaN for None."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        kind = types.Optional(lanes)
        given = context.make_helper(
            builder, kind, context.cast(builder, arguments[0], number, kind)
        )
        first = builder.extract_element(given.data, ir.IntType(32)(0))
        return builder.select(
            cgutils.as_bool_bit(builder, given.valid), first, first.type(math.nan)
        )

    return types.float64(number), generate
