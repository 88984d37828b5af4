"""Simulated animals: the records of plain-Python agents, run through the built-in tasks.

Only the list of a maze's routes is borrowed from cogmaze. The reward rules are written out here.
"""

import random
from collections import defaultdict
from itertools import pairwise

import pandas as pd
from agents import Moment

import cogmaze


def alternation(centre, outer):
    def pay(rng, feeders, route, trial):
        last_outer = [well for well in feeders if well in outer][-1:]
        if route[-1] == centre:
            return 1, {}
        return int(route[0] == centre and route[-1] in outer and [route[-1]] != last_outer), {}

    return pay


def bandit(left=0.7, right=0.3, amounts=(1, 1), miss=0, reverse_every=None, logged=False):
    def pay(rng, feeders, route, trial):
        is_reversed = reverse_every and trial["number"] // reverse_every % 2
        chances, side = (right, left) if is_reversed else (left, right), int(route[1] == "right")
        columns = dict(zip(("p_left", "p_right"), chances, strict=True)) if logged else {}
        return amounts[side] if rng.random() < chances[side] else miss, columns

    return pay


def ymaze(rules=("lit",), every=200):
    def pay(rng, feeders, route, trial):
        rule = rules[trial["number"] // every % len(rules)]
        is_right = {"lit": route[1] == trial["cue"], "dark": route[1] != trial["cue"]}
        return int(is_right.get(rule, route[1] == rule)), {"rule": rule}

    return pay


PAY = {
    "tmaze": lambda rng, feeders, route, trial: (
        int(route[1:3] == ("A", "B") and route[0] != route[3]),
        {},
    ),
    "wtrack": alternation("1", ("0", "2")),
    "six-arm": alternation("2", ("1", "3")),
    "labyrinth": lambda rng, feeders, route, trial: (
        int(route[-1] == "116" and rng.random() < 0.5),
        {},
    ),
    "ymaze": ymaze(),
    "bandit": bandit(),
}
START = {"tmaze": "LF", "wtrack": "1", "six-arm": "2", "labyrinth": "127"}


def run(agent, task, seed, sessions=6, routes=100, pay=None, conditions=None):
    """Return the rows that a lab would log for one animal in a built-in task.

    `agent` may be a `Switcher`. `conditions` maps each level of a column `drug`, which take turns
    by session, to the agent's attributes there.
    """
    rng, pay, rows = random.Random(seed), pay or PAY[task], []
    is_trials, agents = task not in START, getattr(agent, "both", [agent])
    options = {each.turns: _list_options(task, each.turns) for each in agents}
    for session in range(sessions):
        chooser, labels = agents[-(session >= getattr(agent, "after", 0))], {"session": session}
        if conditions:
            labels["drug"] = list(conditions)[session % len(conditions)]
            vars(agent).update(conditions[labels["drug"]])
        moment = Moment([START.get(task, "start")], (START.get(task, "start"),), _cue(rng, task))
        rows += [] if is_trials else [labels | {"node": moment.passed[0], "reward": 0}]
        for number in range(routes):
            trial, arrived = {"number": session * routes + number, "cue": moment.cue}, False
            # For each agent: where its action began, and the time since.
            begun = {id(each): (moment, 0.0) for each in agents}
            while not arrived:
                action = chooser.choose(rng, moment, options[chooser.turns][moment.passed])
                times = [
                    1.0 if is_trials else round(rng.lognormvariate(0.4, 0.3), 3) for _ in action
                ]
                for node, time in zip(action, times, strict=True):
                    route, reward, columns, over = (*moment.passed, node), 0, {}, False
                    before, moment = moment, Moment(moment.feeders, route, moment.cue)
                    if arrived := (node,) in options[chooser.turns]:
                        reward, columns = pay(rng, before.feeders, route, trial)
                        came_home = route[-1] == before.feeders[0] != route[0]
                        over = (
                            is_trials
                            or number + 1 == routes
                            or (reward > 0 if task == "labyrinth" else came_home)
                        )
                        moment = Moment([*before.feeders, node], (node,), _cue(rng, task))
                    is_last = arrived and (is_trials or number + 1 == routes)
                    for each in agents:
                        (start, spent), own = begun[id(each)], options[each.turns]
                        begun[id(each)] = start, spent + time
                        if moment.passed in own:
                            now, then = (
                                [(each.state(at), a) for a in own[at.passed]]
                                for at in (start, moment)
                            )
                            pair = each.state(start), route[len(start.passed) :]
                            each.learn(pair, now, reward, spent + time, then * (not is_last), over)
                            begun[id(each)] = moment, 0.0
                    if not is_trials:
                        rows.append(labels | {"node": node, "duration": time, "reward": reward})
            if is_trials:
                light = {"light": trial["cue"]} if trial["cue"] else {}
                rows.append(labels | {"choice": route[1], "reward": reward} | light | columns)
        for each in agents:
            each.end_session()
    return pd.DataFrame(rows)


def cohort(make_agent, task, count, seed=0, name="s", **experiment):
    """Return one table of several animals. `make_agent` takes a source of random numbers."""
    tables = (
        run(
            make_agent(random.Random(f"{name} {seed} {i} traits")),
            task,
            f"{name} {seed} {i}",
            **experiment,
        ).assign(subject=f"{name}{i}", group=name, simulated="yes")
        for i in range(count)
    )
    return pd.concat(tables, ignore_index=True)


def _cue(rng, task):
    return rng.choice(["left", "right"]) if task == "ymaze" else ""


def _list_options(task, turns):
    """Return, for the nodes passed at each decision, the nodes that each option goes on to."""
    routes, options = cogmaze.load_task(task).maze.routes, defaultdict(dict)
    ways_on = defaultdict(set)
    for route in routes:
        for before, node, after in zip(route, route[1:], route[2:], strict=False):
            ways_on[before, node].add(after)
    for route in routes:
        cuts = [
            i
            for i in range(1, len(route) - 1)
            if turns is True or ">".join(route[i - 1 : i + 1]) in (turns or ())
            if len(ways_on[route[i - 1 : i + 1]]) > 1
        ]
        for a, b in pairwise([0, *cuts, len(route) - 1]):
            options[route[: a + 1]][route[a + 1 : b + 1]] = None
    return {passed: list(actions) for passed, actions in options.items()}
