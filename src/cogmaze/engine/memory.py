"""The Numba types that stand for a rule's `self` and its tables.

An agent is one block of rows, each LANES wide: a row for each number, then each table's rows.
Reading or setting an attribute is a single vector load or store.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from cogmaze.arrays import Floats
from cogmaze.engine.lanes import LANES, VECTOR, Emitter, lanes

_CACHE_LINE = 64


class TableType(types.Type):
    def __init__(self) -> None:
        super().__init__("Table")


class AgentType(types.Type):
    def __init__(self, numbers: tuple[str, ...], tables: tuple[str, ...]) -> None:
        self.numbers, self.tables = numbers, tables
        super().__init__(f"Agent({', '.join(numbers)}; {', '.join(tables)})")


table = TableType()


@register_model(TableType)
@register_model(AgentType)
class _RowsModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        members = [("start", types.CPointer(types.float64)), ("length", types.intp)]
        super().__init__(manager, numba_type, members)


def allocate(n_rows: int) -> Floats:
    """Return zeroed rows that begin on a cache line, so that no vector straddles two."""
    block = np.zeros(n_rows * LANES + _CACHE_LINE // 8)
    skip = -block.__array_interface__["data"][0] % _CACHE_LINE // 8
    return block[skip : skip + n_rows * LANES].reshape(n_rows, LANES)


def _row(builder: Any, rows: ir.Value, index: ir.Value) -> ir.Value:
    offset = builder.mul(index, index.type(LANES))
    return builder.gep(builder.extract_value(rows, 0), [offset], inbounds=True)


def _load(builder: Any, rows: ir.Value, index: ir.Value) -> ir.Value:
    return builder.load(builder.bitcast(_row(builder, rows, index), VECTOR.as_pointer()), align=8)


def _store(builder: Any, rows: ir.Value, index: ir.Value, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(_row(builder, rows, index), VECTOR.as_pointer()), align=8)


def viewer(numba_type: TableType | AgentType) -> Any:
    """Return a compiled function that views rows as that type, with tables of a given length."""

    @intrinsic
    def view(typing_context: Any, rows: Any, length: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
            start = context.make_array(rows)(context, builder, arguments[0]).data
            return cgutils.make_anonymous_struct(builder, [start, arguments[1]])

        return numba_type(rows, types.intp), generate

    return view


view_table = viewer(table)


def _define_on_tables(function: Any, signature: Any, emit: Emitter) -> None:
    def generic(template: Any, operands: tuple[Any, ...], keywords: Any) -> Any:
        by_whole_number = all(isinstance(index, types.Integer) for index in operands[1:2])
        return signature if operands[0] == table and by_whole_number else None

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        if context.enable_boundscheck and len(operands) > 1:
            beyond = builder.icmp_unsigned(">=", operands[1], builder.extract_value(operands[0], 1))
            with cgutils.if_unlikely(builder, beyond):
                context.call_conv.return_user_exc(builder, IndexError, ())
        return emit(builder, *operands)

    infer_global(function)(type("TableTemplate", (AbstractTemplate,), {"generic": generic}))
    lower_builtin(function, *signature.args)(generate)


_define_on_tables(operator.getitem, lanes(table, types.intp), _load)
_define_on_tables(operator.setitem, types.none(table, types.intp, lanes), _store)
_define_on_tables(len, types.intp(table), lambda builder, rows: builder.extract_value(rows, 1))


@infer_getattr
class _AgentAttributes(AttributeTemplate):
    key = AgentType

    def generic_resolve(self, agent: AgentType, name: str) -> types.Type | None:
        return lanes if name in agent.numbers else table if name in agent.tables else None


@lower_getattr_generic(AgentType)
def _getattr(context: Any, builder: Any, agent: AgentType, rows: ir.Value, name: str) -> ir.Value:
    length = builder.extract_value(rows, 1)
    if name in agent.numbers:
        return _load(builder, rows, length.type(agent.numbers.index(name)))
    skipped = builder.mul(length, length.type(agent.tables.index(name)))
    start = _row(builder, rows, builder.add(skipped, length.type(len(agent.numbers))))
    return builder.insert_value(rows, start, 0)


@lower_setattr_generic(AgentType)
def _setattr(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (agent, given), (rows, value) = signature.args, arguments
    index = context.get_constant(types.intp, agent.numbers.index(name))
    _store(builder, rows, index, context.cast(builder, value, given, lanes))
