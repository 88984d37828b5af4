"""The yardstick: both rules as careful scalar Numba loops, one parameter set at a time."""

import math

import numpy as np
from numba import njit

from cogmaze.engine.kernels.walk import ENDS_EPISODE


def scalar_likelihood(model, subject):
    """Return a function of the free parameters of one of the paper's models."""
    steps, (entries,), _ = model.likelihood(subject).replay.tape
    # In these models a state's options have entries side by side.
    first = entries[np.minimum(steps["position"], len(entries) - 1)]
    stop, ends_episode = first + steps["n_options"], steps["ends"] & ENDS_EPISODE > 0
    ahead = np.roll([first, stop], -1, axis=1) * ~ends_episode * np.roll(stop > first, -1)
    scored, n = steps["chosen"] >= 0, stop.max()
    # An irregular piece that ends an episode ends it for the choices before it.
    episode = (np.cumsum(ends_episode) - ends_episode)[scored]
    tape = np.column_stack([first + steps["chosen"], first, stop, *ahead])[scored]
    tape = np.column_stack([tape, np.diff(episode, append=-1) != 0]).astype(np.int64)
    durations, rewards = steps["duration"][scored], steps["reward"][scored]
    if model.rule.kind == "DRL":
        return lambda alpha, beta, decay: drl(tape, durations, rewards, n, alpha, beta, decay, 5.0)
    sessions = np.append(0, np.cumsum(scored)[steps["n_options"] == 0])
    return lambda alpha, gamma: coaca(tape, durations, rewards, sessions, n, alpha, gamma)


@njit(inline="always")
def log_odds_against(value, chosen, first, stop):
    odds = 1.0
    for option in range(first, stop):
        if option != chosen:
            odds += math.exp(value[option] - value[chosen])
    return math.log(odds)


@njit(error_model="numpy")
def drl(tape, durations, rewards, n, alpha, beta, decay, inverse_temperature):
    scaled_value, trace = np.zeros(n), np.zeros(n)
    traced, is_traced, n_traced = np.empty(n, np.int64), np.zeros(n, np.bool_), 0
    total = 0.0
    for t in range(len(tape)):
        chosen = tape[t, 0]
        total -= log_odds_against(scaled_value, chosen, tape[t, 1], tape[t, 2])
        ahead = scaled_value[tape[t, 3]] if tape[t, 4] else 0.0
        for option in range(tape[t, 3] + 1, tape[t, 4]):
            ahead = max(ahead, scaled_value[option])
        discount = math.exp(-beta * durations[t])
        target = discount * (inverse_temperature * rewards[t] + ahead)
        change, fade = alpha * (target - scaled_value[chosen]), decay * discount
        if not is_traced[chosen]:
            is_traced[chosen], traced[n_traced], trace[chosen] = True, chosen, 0.0
            n_traced += 1
        trace[chosen] += 1.0
        for i in range(n_traced):
            scaled_value[traced[i]] += change * trace[traced[i]]
            trace[traced[i]] *= fade
        if tape[t, 5]:
            for i in range(n_traced):
                is_traced[traced[i]] = False
            n_traced = 0
    return total


@njit(error_model="numpy")
def coaca(tape, durations, rewards, sessions, n, alpha, gamma):
    value = np.zeros(n)
    total = reward = duration = 0.0
    for session in range(len(sessions) - 1):
        opening = sessions[session]
        for t in range(sessions[session], sessions[session + 1]):
            total -= log_odds_against(value, tape[t, 0], tape[t, 1], tape[t, 2])
            reward += rewards[t]
            duration += durations[t]
            if tape[t, 5]:
                if reward and duration:
                    rate = alpha * reward / duration
                    for earlier in range(opening, t + 1):
                        value[tape[earlier, 0]] += rate * durations[earlier]
                opening, reward, duration = t + 1, 0.0, 0.0
        value *= gamma
    return total
