"""The Numba types that stand for a rule's `self` and its tables.

All that a model keeps is one block of rows, each LANES wide. Reading or setting a number is a
single vector load or store. A table's row -1 stands for "no entry", and is kept at 0.
"""

import operator
from collections.abc import Callable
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
    lower_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
)

from cogmaze.arrays import Floats
from cogmaze.engine.lanes import LANES, VECTOR, Emitter, lanes
from cogmaze.engine.pointers import keep_rolled
from cogmaze.rules import Graph, Option
from cogmaze.rules.rule import State

_CACHE_LINE = 64
_INDEX = ir.IntType(64)


class TableType(types.Type):
    """The type of a rule's table.

    One on another view takes no integer index, since `step.action` is an entry of the rule's own.
    """

    def __init__(self, name: str, *keys: types.Type, takes_numbers: bool) -> None:
        """Take the types of the `keys`, besides integers, that can index it."""
        self.takes_numbers = takes_numbers
        self.keys = keys
        super().__init__(name)


class AgentType(types.Type):
    """The type of a rule's `self`. Its tables on views come before those over the graph."""

    def __init__(
        self,
        numbers: tuple[str, ...],
        tables: dict[str, TableType],
        columns: tuple[str, ...],
        sees_graph: bool,
    ) -> None:
        self.numbers = numbers
        self.tables = tables
        self.columns = columns
        self.graph = graph if sees_graph else types.intp
        super().__init__(f"Agent({numbers}; {tables}; {columns}; {sees_graph})")


option = types.NamedTuple((types.intp, types.boolean, lanes), Option)
state = types.NamedUniTuple(types.intp, 1, State)
table = TableType("Table", option, takes_numbers=True)
table_on_another_view = TableType("TableOnAnotherView", option, takes_numbers=False)
state_table = TableType("StateTable", option, state, takes_numbers=False)
graph_table = TableType("GraphTable", takes_numbers=True)
_SPAN = types.Array(types.int32, 1, "C", readonly=True)
graph = types.NamedTuple(
    [types.intp if kind is int else _SPAN for kind in Graph.__annotations__.values()], Graph
)


@register_model(TableType)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, numba_type: TableType) -> None:
        members = [
            ("start", types.CPointer(types.float64)),
            ("length", types.intp),
            ("entries", types.CPointer(types.int32)),
        ]
        super().__init__(manager, numba_type, members)


@register_model(AgentType)
class _AgentModel(models.StructModel):
    def __init__(self, manager: Any, agent: AgentType) -> None:
        members = [
            ("numbers", types.CPointer(types.float64)),
            ("cells", types.CPointer(types.float64)),
            *((f"table{i}", table) for i in range(len(agent.tables))),
            ("graph", agent.graph),
        ]
        super().__init__(manager, agent, members)


def allocate(n_rows: int, make: Callable[[int], Floats] = np.zeros) -> Floats:
    """Return rows that begin on a cache line, so that no vector straddles two."""
    block = make(n_rows * LANES + _CACHE_LINE // 8)
    skip = -block.__array_interface__["data"][0] % _CACHE_LINE // 8
    return block[skip : skip + n_rows * LANES].reshape(n_rows, LANES)


def _row(builder: Any, start: ir.Value, index: ir.Value) -> ir.Value:
    return builder.gep(start, [builder.mul(index, _INDEX(LANES))], inbounds=True)


def _vector(builder: Any, start: ir.Value, index: ir.Value) -> ir.Value:
    keep_rolled(builder)
    return builder.bitcast(_row(builder, start, index), VECTOR.as_pointer())


def _load(builder: Any, rows: ir.Value, index: ir.Value) -> ir.Value:
    return builder.load(_vector(builder, builder.extract_value(rows, 0), index), align=8)


def _store(builder: Any, rows: ir.Value, index: ir.Value, value: ir.Value) -> None:
    builder.store(value, _vector(builder, builder.extract_value(rows, 0), index), align=8)


@intrinsic
def view_table(typing_context: Any, rows: Any, first: Any) -> Any:
    """Return an array's rows, from `first` on, as a table of lanes with no bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        found = cgutils.create_struct_proxy(table)(context, builder)
        data = context.make_array(rows)(context, builder, arguments[0]).data
        found.start = _row(builder, data, arguments[1])
        found.length = _INDEX(2**62)
        return found._getvalue()

    return table(rows, types.intp), generate


@intrinsic
def entries_of(typing_context: Any, rows: Any) -> Any:
    """Point to the entries that options have in a table's view."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        return builder.extract_value(arguments[0], 2)

    return types.CPointer(types.int32)(rows), generate


@intrinsic
def tables_of(typing_context: Any, agent: Any) -> Any:
    """Return an agent's tables on views."""
    every = types.UniTuple(table, sum(bool(kind.keys) for kind in agent.tables.values()))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        tables = [builder.extract_value(arguments[0], 2 + i) for i in range(len(every))]
        return context.make_tuple(builder, every, tables)

    return every(agent), generate


@intrinsic
def reading(typing_context: Any, agent: Any, cells: Any, seen: Any) -> Any:
    """Return an agent whose columns read the cells pointed to, and which sees this graph."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        parts = builder.insert_value(*arguments[:2], 1)
        return builder.insert_value(parts, arguments[2], 2 + len(agent.tables))

    return agent(agent, cells, agent.graph), generate


def viewer(agent: AgentType) -> Any:
    """Return a compiled function that views memory as a rule's `self`.

    It takes the block of rows; the row of the first number; each table's first row, length and
    view; and each view's entries.
    """

    @intrinsic
    def view(typing: Any, rows: Any, numbers: Any, tables: Any, entries: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
            block, layout, by_view = (
                context.make_array(signature.args[i])(context, builder, arguments[i])
                for i in (0, 2, 3)
            )
            members = [_row(builder, block.data, arguments[1]), block.data.type(None)]
            for i in range(len(agent.tables)):
                first, length, view = (
                    builder.load(builder.gep(layout.data, [_INDEX(3 * i + k)])) for k in range(3)
                )
                skipped = builder.mul(view, builder.extract_value(by_view.shape, 1))
                parts = (
                    _row(builder, block.data, first),
                    length,
                    builder.gep(by_view.data, [skipped]),
                )
                members.append(cgutils.make_anonymous_struct(builder, parts))
            members.append(context.get_constant_null(agent.graph))
            return cgutils.make_anonymous_struct(builder, members)

        return agent(rows, types.intp, tables, entries), generate

    return view


def _define_indexing(function: Any, result: types.Type, emit: Emitter, *more: types.Type) -> None:
    """Register `getitem` or `setitem` on tables, by an integer, an option or a state."""

    def generic(template: Any, operands: tuple[Any, ...], keywords: Any) -> Any:
        rows, index = operands[:2]
        if not isinstance(rows, TableType):
            return None
        if index in rows.keys:
            return result(rows, index, *more)
        is_number = rows.takes_numbers and isinstance(index, types.Integer)
        return result(rows, types.intp, *more) if is_number else None

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        rows, index, *rest = operands
        if signature.args[1] != types.intp:
            place = builder.gep(builder.extract_value(rows, 2), [builder.extract_value(index, 0)])
            index = builder.sext(builder.load(place), _INDEX)
        elif context.enable_boundscheck:
            from_no_entry = builder.add(index, _INDEX(1))
            beyond = builder.icmp_unsigned(">", from_no_entry, builder.extract_value(rows, 1))
            with cgutils.if_unlikely(builder, beyond):
                context.call_conv.return_user_exc(builder, IndexError, ())
        return emit(builder, rows, index, *rest)

    infer_global(function)(type("TableTemplate", (AbstractTemplate,), {"generic": generic}))
    for index_type in (types.intp, option, state):
        lower_builtin(function, TableType, index_type, *more)(generate)


_define_indexing(operator.getitem, lanes, _load)
_define_indexing(operator.setitem, types.none, _store, lanes)


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, operands: tuple[Any, ...], keywords: Any) -> Any:
        return types.intp(*operands) if isinstance(operands[0], TableType) else None


@lower_builtin(len, TableType)
def _length(context: Any, builder: Any, signature: Any, operands: Any) -> ir.Value:
    return builder.extract_value(operands[0], 1)


@infer_getattr
class _TableAttributes(AttributeTemplate):
    key = TableType

    def resolve_entries(self, rows: TableType) -> TableType:
        return rows if rows.takes_numbers else table


@lower_getattr(TableType, "entries")
def _entries(context: Any, builder: Any, numba_type: TableType, rows: ir.Value) -> ir.Value:
    return rows


@overload_method(TableType, "scale", jit_options={"forceinline": True})
def _scale(rows: Any, factor: Any) -> Any:
    def scale(rows: Any, factor: Any) -> None:
        for entry in range(len(rows)):
            rows.entries[entry] *= factor

    return scale


@overload_method(TableType, "fill", jit_options={"forceinline": True})
def _fill(rows: Any, value: Any) -> Any:
    def fill(rows: Any, value: Any) -> None:
        for entry in range(len(rows)):
            rows.entries[entry] = value

    return fill


@infer_getattr
class _AgentAttributes(AttributeTemplate):
    key = AgentType

    def generic_resolve(self, agent: AgentType, name: str) -> types.Type | None:
        if name in agent.columns:
            return types.float64
        if name == "graph" and agent.graph == graph:
            return graph
        return lanes if name in agent.numbers else agent.tables.get(name)


@lower_getattr_generic(AgentType)
def _getattr(context: Any, builder: Any, agent: AgentType, parts: ir.Value, name: str) -> ir.Value:
    if name in agent.numbers:
        return _load(builder, parts, _INDEX(agent.numbers.index(name)))
    if name in agent.columns:
        cells = builder.extract_value(parts, 1)
        return builder.load(builder.gep(cells, [_INDEX(agent.columns.index(name))]))
    return builder.extract_value(parts, 2 + [*agent.tables, "graph"].index(name))


@lower_setattr_generic(AgentType)
def _setattr(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    agent, given = signature.args
    parts, value = arguments
    if name not in agent.numbers:
        raise TypeError(f"self.{name} cannot be assigned to; only a Number or a Parameter can")
    index = _INDEX(agent.numbers.index(name))
    _store(builder, parts, index, context.cast(builder, value, given, lanes))
