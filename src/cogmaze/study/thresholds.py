"""Where each judgement draws its line. `run.json` records them all."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    settled_margin: float = 6
    """The lead in BIC that settles a map or a rule, and within which a model suits a subject."""
    reward_margin: float = 0.5
    """The lead in BIC by which reward must explain choices, beyond any reward-blind model."""
    part_margin: float = 4
    """The fall in BIC for which a search over all parts takes in one more."""
    firm_support: float = 0.8
    """The support that a settled map or rule needs too, where that can be measured."""
    few_sessions: int = 5
    schedule_p: float = 0.002
    """Below this, the log contradicts the task's reward rule."""
    above_chance_p: float = 0.025
    rise_p: float = 0.01
    negligible_gap: float = 0.05
    """Between an animal and its model: as a share of routes, or of a typical reward."""
    stages_outside: float = 0.25
    """The share of training for which an animal may lie outside its model's band."""
    significance: float = 0.05
    clear_lead: float = 0.95
    """The protected exceedance probability, and the support, of a family that is commonest."""
    common_part: float = 0.25
    """The share of subjects that must need a part for the groups' common model to have it."""
    suited_share: float = 0.5
    """The share of each group that the common model must suit."""
    tested_frequency: float = 0.05
    gap_errors: float = 2
    """By how many standard errors a winner must trail the network to be called behind it."""
    switch_margin: float = 2
    """The lead in BIC over the best single model for which a switch is claimed."""
    stage_gap: float = 0.2
    """Two conditions that come this far apart, as a share of training, are confounded with it."""
    well_recovered: float = 0.8
    well_correlated: float = 0.7
    """Between true and estimated values, for a parameter to count as recovered."""
    enough_simulations: int = 20


THRESHOLDS = Thresholds()
