"""What a policy that knows the reward rule, and one that knows nothing, would earn."""

import numpy as np

from cogmaze.arrays import Floats, Ints
from cogmaze.engine.jit import inline, kernel
from cogmaze.engine.kernels.simulate import World, nearest, payment_kind


@kernel
def expect(world: World, routes: Ints, chances: Floats, out: Floats) -> None:
    """Write what each of a subject's routes earns on average, given the chance that it pays."""
    for t in range(len(routes)):
        out[t] = _worth(world, t, routes[t], chances[t])


@kernel
def earn(
    world: World,
    session_boundaries: Ints,
    first_feeder: Ints,
    routes_of: Ints,
    room: Floats,
    chance: Floats,
    best: Floats,
) -> None:
    """Write what each route of an experiment earns on average, by chance and at best.

    Chance takes each route from a feeder equally often. The best policy's total for a session is
    shared equally among its routes. `routes_of` has each state's first route and how many it has,
    and `room` has four numbers for each state.
    """
    table, n_states = world.rewards, room.shape[1]
    for session in range(len(first_feeder)):
        start, stop = session_boundaries[session], session_boundaries[session + 1]
        for state in range(n_states):
            room[start % 2, state], room[2 + stop % 2, state] = state == first_feeder[session], 0.0
        for t in range(start, stop):
            # Where chance has got to is carried forwards, and the best that remains backwards.
            here, onward, back = room[t % 2], room[(t + 1) % 2], start + stop - 1 - t
            remains, later = room[2 + back % 2], room[2 + (back + 1) % 2]
            for state in range(n_states):
                onward[state], remains[state] = 0.0, -np.inf
            for state in range(n_states):
                first, n_routes = routes_of[state, 0], routes_of[state, 1]
                for rank in range(n_routes):
                    case, share = (world.condition[t], state, rank), here[state] / n_routes
                    if share:
                        chance[t] += share * _worth(world, t, first + rank, table.chance[case])
                        onward[table.next_state[case]] += share
                    case = world.condition[back], state, rank
                    worth = _worth(world, back, first + rank, table.chance[case])
                    remains[state] = max(remains[state], worth + later[table.next_state[case]])
        for t in range(start, stop):
            best[t] = room[2 + start % 2, first_feeder[session]] / (stop - start)


@inline
def _worth(world: World, t: int, route: int, chance: float) -> float:
    worth = 0.0
    for pays, share in ((True, chance), (False, 1 - chance)):
        if share:
            first, count = nearest(world.payments, payment_kind(world, t, route, pays), t)
            for i in range(first, first + count):
                worth += share * world.amounts[world.payments.which[i]] / count
    return worth
