"""The actor-critic of Kastner and colleagues (2022, doi:10.1016/j.celrep.2022.110708).

cogmaze fit visits.csv --task six-arm --rule actor_critic.py --model Paths.ActorCritic --out results
"""

from cogmaze.rules import Parameter, Rule, StateTable, Table, feature


@feature
def near(history, action):
    """The animal has a weight for the next arm, and one for the next but one."""
    return {1: "next", 2: "next but one"}.get(abs(int(action.end) - int(action.start)))


class ActorCritic(Rule):
    """A critic's errors train propensities for each transition, each arm and the nearby arms."""

    does = "strengthens the choices that did better than expected"
    source = "Kastner and colleagues, 2022, doi:10.1016/j.celrep.2022.110708"
    alpha = Parameter(1e-6, 1, default=0.2, scale="log", meaning="learning rate", unit="share")
    gamma = Parameter(0, 1, default=0.8, meaning="worth of a reward one step later", unit="share")
    omega = Parameter(0, 1, default=0.005, scale="log", meaning="forgetting", unit="share a choice")
    inverse_temperature = Parameter(0, 100, default=1, fixed=True, meaning="gain", unit="log odds")
    value = Table("2")
    by_place = Table("place")
    by_distance = Table(near)
    critic = StateTable("2")
    horizon = "session"

    def preference(self, option):
        return self.value[option] + self.by_place[option] + self.by_distance[option]

    def after_choice(self, step):
        error = step.reward + self.gamma * self.critic[step.next_state] - self.critic[step.state]
        self.value.scale(1 - self.omega)
        self.by_place.scale(1 - self.omega)
        self.by_distance.scale(1 - self.omega)
        self.critic.scale(1 - self.omega)
        self.critic[step.state] += self.alpha * error
        for option in step.offered:
            change = self.alpha * error * (option.chosen - option.probability)
            self.value[option] += change
            self.by_place[option] += change
            self.by_distance[option] += change
        return error
