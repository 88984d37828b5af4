"""What a rule can see of the maze, as `self.graph`, and the tables that it can keep over that."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cogmaze.arrays import Ints

Over = Literal["nodes", "pairs", "states", "actions", "outcomes"]


class Positioned(Protocol):
    """Anything with an option's `position`. It stands for `Option`, which imports this module."""

    @property
    def position(self) -> int: ...


@dataclass(frozen=True)
class GraphTable:
    """Declares a number for each node, pair of nodes, state, action or outcome of the graph.

    Each starts at 0. Index -1, which stands for no state, holds 0.
    """

    over: Over

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> float: ...

        def __setitem__(self, index: int, value: float) -> None: ...

        def __len__(self) -> int: ...

        def scale(self, factor: float) -> None: ...

        def fill(self, value: float) -> None: ...


class Graph(NamedTuple):
    """The maze under the model's map, with everything numbered from 0.

    A state is a place of decision. An action has one outcome or, at a chance node, several.
    """

    n_nodes: int
    n_states: int
    here: int
    """The node where this decision is made."""
    outcome: int
    """In `after_choice`: the outcome that came about."""
    is_shut: Ints
    """By node, for this route."""
    place: Ints
    """By action: the node where it ends."""
    reached: Ints
    """By outcome: that node or, after the world's step, the feeder."""
    next_state: Ints
    """By outcome; -1 at a goal."""

    # These are for the methods below. Each `first_` array has offsets into the array after it.
    first_position: int
    offered: Ints
    first_action: Ints
    first_outcome: Ints
    outcomes: Ints
    first_node: Ints
    nodes: Ints
    first_neighbour: Ints
    neighbours: Ints

    def action_of(self, option: Positioned) -> int:
        """Return the action that an option of this decision is."""
        return self.offered[option.position - self.first_position]

    def actions_at(self, state: int) -> range:
        """Return a state's actions, open or not."""
        return range(self.first_action[state], self.first_action[state + 1])

    def outcomes_of(self, action: int) -> Ints:
        return self.outcomes[self.first_outcome[action] : self.first_outcome[action + 1]]

    def nodes_of(self, action: int) -> Ints:
        """Return the nodes that an action enters."""
        return self.nodes[self.first_node[action] : self.first_node[action + 1]]

    def neighbours_of(self, node: int) -> Ints:
        return self.neighbours[self.first_neighbour[node] : self.first_neighbour[node + 1]]

    def pair(self, a: int, b: int) -> int:
        """Return the index of two nodes in a table over pairs."""
        return a * self.n_nodes + b
