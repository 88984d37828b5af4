"""Rules that users write: all that they may keep and read, and wherever they may be used."""

import math
from collections import defaultdict

import numpy as np
import oracle
import pytest
from engine.cases import Case, Term, exactly, random_log, total, trial_task
from helpers import ACTOR_CRITIC, ARL, model_of, run, simulated, subject_from

import cogmaze
from cogmaze.rules import Column, Number, Parameter, Rule, StateTable, Table

TMAZE, SIX_ARM = cogmaze.load_task("tmaze"), cogmaze.load_task("six-arm")


class Everything(Rule):
    """It makes no sense as a theory, but each thing that it is told changes its choices."""

    alpha = Parameter(0, 1, default=0.2)
    by_turn, critic, by_outcome = Table("turn,visited"), StateTable(), StateTable("0,won")
    dose, is_mint = Column("dose"), Column("odour", equals="Mint")
    mood = Number()

    def before_training(self):
        self.mood = 0.5
        self.by_turn.fill(0.25)

    def preference(self, option):
        return (1 + self.is_mint) * self.value[option] + self.mood * self.by_turn[option]

    def after_choice(self, step):
        error = step.reward + 0.5 * self.critic[step.next_state] - self.critic[step.state]
        error += self.by_outcome[step.next_state] + 0.1 * step.ahead
        self.critic[step.state] += self.alpha * error
        self.by_outcome[step.state] = 0.1 * self.dose
        for option in step.offered:
            self.by_turn[option] += self.alpha * error * (option.chosen - option.probability)
        self.value[step.chosen] += 0.1 * step.chosen.probability
        return error

    def after_route(self, route):
        for entry in route.taken:
            self.value[entry] += self.alpha * (route.reward - self.dose) / (1 + route.duration)

    def after_episode(self, episode):
        self.mood = 0.5 * self.mood + 0.1 * episode.reward + 0.01 * len(episode.taken)

    def after_session(self):
        self.mood += 0.2 * self.dose
        for entry in range(len(self.by_turn)):
            self.by_turn.entries[entry] *= 0.5


class PlainEverything(oracle.Part):
    def __init__(self, *arguments, **values):
        super().__init__(*arguments, **values)
        self.mood, self.unmet_turn, self.by_turn = 0.5, 0.25, defaultdict(lambda: self.unmet_turn)
        self.critic, self.by_outcome, self.on_route = defaultdict(float), defaultdict(float), []

    def turn(self, moment, action):
        return self.world.entry(("turn", "visited"), moment, action)

    def states(self, moment):
        # Where an animal stands it has been, so `visited` tells no states apart.
        known = {1: moment.passed, "place": moment.passed[-1], "visited": "yes"}
        return tuple(known[f] for f in self.view), (self.world.state(0, moment), moment.won)

    def preference(self, moment, action):
        own = (1 + (moment.cells["odour"] == "mint")) * self.value[self.entry(moment, action)]
        return self.weight * (own + self.mood * self.by_turn[self.turn(moment, action)])

    def learn(self, step, chosen):
        alpha, self.dose = self.p["alpha"], float(step.moment.cells["dose"])
        state, outcome = self.states(step.moment)
        error = step.reward + 0.1 * self.ahead(step) - self.critic[state]
        if not step.ends_episode:
            next_state, next_outcome = self.states(step.next)
            error += 0.5 * self.critic[next_state] + self.by_outcome[next_outcome]
        self.critic[state] += alpha * error
        self.by_outcome[outcome] = 0.1 * self.dose
        for action, p in step.probabilities.items():
            self.by_turn[self.turn(step.moment, action)] += (
                alpha * error * ((action == step.action) - p)
            )
        self.value[chosen] += 0.1 * step.probabilities[step.action]
        self.taken.append((chosen, step))
        self.on_route.append((chosen, step))
        if step.ends_route:
            reward = sum(each.reward for _, each in self.on_route)
            time = sum(each.duration for _, each in self.on_route)
            for entry in dict(self.on_route):
                self.value[entry] += alpha * (reward - self.dose) / (1 + time)
            self.on_route = []
        return error

    def end_episode(self):
        if self.taken:
            reward = sum(step.reward for _, step in self.taken)
            self.mood = 0.5 * self.mood + 0.1 * reward + 0.01 * len(dict(self.taken))
        super().end_episode()

    def end_session(self, cells):
        self.mood += 0.2 * float(cells["dose"])
        self.unmet_turn *= 0.5
        for entry in self.by_turn:
            self.by_turn[entry] *= 0.5
        super().end_session(cells)


@pytest.mark.parametrize("task", [TMAZE, SIX_ARM, trial_task("reward")], ids=["T", "six", "trials"])
@pytest.mark.parametrize(
    "terms",
    [
        [Term("Everything")],
        [Term("Everything", ("place", "visited")), Term("forget")],
        [Term("Q"), Term("Everything", ("place",)), Term("bias", ("back",)), Term("lapse")],
    ],
    ids=["alone", "visited", "in a sum"],
)
def test_a_rule_that_uses_everything_equals_its_plain_version(task, terms):
    case = Case(task, task.maps["Turns"], terms, (Everything,), {"Everything": PlainEverything})
    for seed in range(3):
        case.check(seed, lengths=(14, 9, 12))


@pytest.mark.parametrize(
    "terms",
    [
        [Term("ActorCritic")],
        [Term("Q", (2,)), Term("ActorCritic"), Term("bias", ("turn",)), Term("lapse")],
        [Term("ActorCritic"), Term("habit", ("place",))],
    ],
    ids=["alone", "second", "first"],
)
def test_the_actor_critic_equals_its_plain_version(terms):
    for seed in range(3):
        Case(SIX_ARM, frozenset(), terms).check(seed, lengths=(40, 0, 30))


def test_the_actor_critic_is_short():
    assert len(ACTOR_CRITIC.read_text().splitlines()) <= 45


def test_a_column_of_words_is_not_read_as_numbers():
    model = model_of("Paths.Everything", rules=[Everything])
    rows = [(node, 1, 0, {"dose": "high", "odour": "mint"}) for node in ("LF", "B", "RF")]
    with pytest.raises(cogmaze.CogmazeError, match=r'Column\("dose", equals="high"\)'):
        total(model, subject_from(TMAZE, [rows]))


def test_what_a_class_is_called_and_how_it_reads_an_episode_change_nothing():
    class Usual(cogmaze.Rule):
        def after_episode(self, episode):
            for entry in episode.taken:
                self.value[entry] += 0.1 * episode.reward

    class Unpacking(cogmaze.Rule):
        def after_episode(self, episode):
            earned, _, entries = episode
            for entry in entries:
                self.value[entry] += 0.1 * earned

    # The name that it has in a file of its own, where it is defined at the top.
    names = {}
    exec(
        "class Rule(Base):\n"
        "    def after_episode(self, episode):\n"
        "        for entry in episode.taken: self.value[entry] += 0.1 * episode.reward",
        {"Base": cogmaze.Rule},
        names,
    )
    subject = subject_from(TMAZE, random_log(TMAZE, np.random.default_rng(0)))
    rules = (Usual, Unpacking, names["Rule"])
    models = [model_of(f"Paths.{rule.__name__}", rules=[rule]) for rule in rules]
    usual, *others = (total(model, subject) for model in models)
    assert usual != pytest.approx(subject.n_routes * math.log(1 / 6))
    assert others == [exactly(usual)] * 2


def test_a_probability_that_is_read_without_its_name_gives_no_plausible_likelihood():
    class Unpacking(Rule):
        def after_choice(self, step):
            for option in step.offered:
                _, was_taken, chance = option
                self.value[option] += 0.1 * (was_taken - chance)

    subject = subject_from(TMAZE, random_log(TMAZE, np.random.default_rng(0)))
    assert total(model_of("Paths.Unpacking", rules=[Unpacking]), subject) == -math.inf


def test_average_reward_learning_is_found_by_search_and_recovered(tmp_path):
    data = simulated("Hybrid3.ARL", rules=[ARL], values={"eta": 0.005}, sessions=25)
    results = cogmaze.search(data, max_maps=1, rules=[ARL], paper=True, quick=True)
    assert results.best_model("sim1") == "Hybrid3.ARL"
    assert results.estimates("sim1")["alpha"] == pytest.approx(0.05, rel=0.3)

    loaded = cogmaze.load_results(results.save(tmp_path / "search"))
    assert loaded.code == {"average_reward.py": ARL.read_text()}
    with pytest.raises(cogmaze.CogmazeError, match=r'no rule or part "ARL".*--rule FILE'):
        loaded.by_choice("sim1")
    choices = cogmaze.load_results(tmp_path / "search", [ARL]).by_choice("sim1")
    assert choices["prediction_error"].notna().all()

    models = ["--model", "Turns.ARL", "--model", "Turns.CoACA"]
    done = run(
        "recover", "--rule", ARL, *models, "--simulations", 3, "--paper", "--out", tmp_path / "plan"
    )
    assert "the true model won 100.0%" in done.out


def test_a_built_in_task_s_settings_leave_a_rule_of_one_s_own_alone():
    class Sensitive(cogmaze.Rule):
        beta = cogmaze.Parameter(0, 1, default=0.1)

        def after_choice(self, step):
            self.value[step.action] += self.beta * (step.reward - self.value[step.action])

    found = cogmaze.estimate(simulated("Paths.DRL", "bandit"), "Paths.Sensitive", rules=[Sensitive])
    assert found["beta"][0] == pytest.approx(0.05, rel=0.5)
