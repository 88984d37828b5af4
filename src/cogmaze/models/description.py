"""A model in plain words, put together from what its map and its parts say of themselves."""

from collections import defaultdict

from cogmaze.errors import join
from cogmaze.models.glossary import Glossary, Term, labels_of
from cogmaze.models.names import Word, parse_name, parse_word
from cogmaze.models.parts import NO_RULE, Bias
from cogmaze.parameters import Values
from cogmaze.rules.rule import WEIGHT
from cogmaze.task.representation import find_map, state_view
from cogmaze.task.task import Task

MAX_JUNCTIONS_NAMED = 4


class Describer(Glossary):
    """A glossary that can also put whole maps and models into words."""

    def model(self, name: str, values: Values | None = None) -> str:
        """Say what an animal with this model does. Its `values` give habits and biases a sign."""
        representation, _ = parse_name(name)
        has_map = bool(self.task.maze.approaches)
        clauses = [self.map(representation.head)] if representation and has_map else []
        clauses += self._parts_in_words(name, values or {})
        text = "; ".join(clauses) or "chooses at random"
        return f"{text[:1].upper()}{text[1:]}."

    def map(self, name: str) -> str:
        """Say where an animal decides, given a map's name with or without a view."""
        task = self.task
        places = find_map(task, parse_word(name).head, state_view(task)).places
        if not task.maze.approaches:
            return "has no junction at which to decide"
        if not places:
            return "picks a whole route on leaving a feeder"
        ways_in = defaultdict(list)
        for origin, junction in sorted(places):
            ways_in[junction].append(origin)
        if len(places) == len(task.maze.approaches) and len(ways_in) > 1:
            return "decides afresh at every junction"
        if len(ways_in) > MAX_JUNCTIONS_NAMED:
            return f"decides at feeders and on {len(places)} ways into {len(ways_in)} junctions"
        spots = (_spot(task, junction, origins) for junction, origins in sorted(ways_in.items()))
        return f"decides {join(['at feeders', *spots])}"

    def representation(self, name: str) -> str:
        """Say where an animal decides, and how its first rule tells options apart."""
        view = self._view([f for f in self._first_view(parse_word(name)) if f.name != "1"])
        clauses = [self.map(name)] * bool(self.task.maze.approaches)
        return "; ".join(clauses + [f"learns which way to go {view}"] * bool(view))

    def bias_level(self, model: str, parameter: str) -> tuple[Word, str] | None:
        """Return a parameter's bias and level, if it is one of a bias."""
        for label in labels_of(model):
            if (
                parameter.startswith(f"{label}_")
                and self.part(parse_word(label).head).name == Bias.word
            ):
                return parse_word(label), parameter.removeprefix(f"{label}_")
        return None

    def _parts_in_words(self, name: str, values: Values) -> list[str]:
        """Return a clause for each thing that it does, however many parts do that."""
        representation, words = parse_name(name)
        doings: dict[str, list[str]] = defaultdict(list)
        for label, word in zip(labels_of(name), words, strict=True):
            part, is_first = self.part(word.head), word is words[0]
            own = {n[len(label) + 1 :]: x for n, x in values.items() if n.startswith(f"{label}_")}
            weight = values.get(WEIGHT, 0) if is_first else own.get("weight", 0)
            features = self.features_of(word)
            if representation and is_first:
                features = self._first_view(representation)
            elif representation:
                # Beside a whole model, the views of habits and biases would bury the rest.
                is_learner = part.kind == "rule" and not part.other_phrase
                features = [each for each in features if is_learner and each.name != "1"]
            features = [each for each in features if each.name != part.only_view]
            if part.name == Bias.word and (favourite := self._favourite(word, own)):
                doings["favours"].append(favourite)
            elif part.phrase and part.name != NO_RULE.word:
                doings[(weight < 0 and part.other_phrase) or part.phrase].append(
                    self._view(features)
                )
        clauses = {
            verb: f"{verb} {join(list(dict.fromkeys(filter(None, how))))}".strip()
            for verb, how in doings.items()
        }
        for part in (self.part(word.head) for word in words):
            # Two habits may pull opposite ways: on other views, or over other spans of time.
            if {part.phrase, part.other_phrase} <= clauses.keys():
                clauses[part.phrase] += " in some ways and the opposite in others"
                del clauses[part.other_phrase]
        if "favours" in clauses and Bias.words.does in clauses:
            del clauses[Bias.words.does]
            clauses["favours"] += ", among other fixed preferences"
        return list(clauses.values())

    def _first_view(self, representation: Word) -> list[Term]:
        return self.features_of(representation._replace(features=representation.features or ("1",)))

    def _view(self, features: list[Term]) -> str:
        # With one feeder, or one start, "from each feeder" would say nothing.
        is_plain = len(self.task.starts if self.task.is_carried else self.task.maze.feeders) == 1
        text = " ".join(each.phrase for each in features if not (is_plain and each.name == "1"))
        opening, given, rest = text.partition("given ")
        return opening + given + rest.replace(" given ", " and ")

    def _favourite(self, word: Word, levels: Values) -> str:
        """Name the level that a bias likes best, where its levels have words of their own."""
        features = self.features_of(word)
        has_words = features[0].other_phrase if features else self.task.is_one_step
        levels = {n: x for n, x in levels.items() if n != "none" and ":" not in n}
        if len(features) > 1 or not has_words or len(set(levels.values())) < 2:
            return ""
        return self.level(word, max(levels, key=levels.__getitem__))


def _spot(task: Task, junction: str, origins: list[str]) -> str:
    name = f"{task.landmarks[junction]} ({junction})" if junction in task.landmarks else junction
    is_always = len(origins) == sum(end == junction for _, end in task.maze.approaches)
    return f"at {name}" + f" when coming from {' or '.join(origins)}" * (not is_always)
