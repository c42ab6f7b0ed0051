"""Random small models, and the solutions of their master equations."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import integrate, sparse, stats

TIMES = (0.5, 1.25, 2.0)
LOWERED = 0.25  # the value of the variable v while a trigger holds it down
# Compartments, strata, and the most individuals, for about a thousand states.
SHAPES = ((2, 1, 30), (3, 1, 14), (4, 1, 10), (2, 2, 9), (3, 2, 6), (2, 3, 6))
# How many individuals a transition takes and gives.
ARITIES = ((0, 1), (1, 0), (2, 2), (2, 1), (1, 2), (0, 2), (3, 1), (1, 1))
# Both Python and episim read these. x and y are counts, all_y is y in all strata, and n everyone.
LAWS = ("1", "{x}", "{x} * {y} / 3", "{x} * {all_y} / (1 + {n})", "({x} + {y}) ** 2 / (4 + {n})")
SEASONS = ("1 + 0.9 * sin(5 * t)", "t", "2 * exp(-t)", "0.2 + 2 * (t >= 0.75)")
JUMPS = (0.75,)


@dataclass
class Transition:
    takes: list
    branches: list  # of (share, compartments given)
    rate: str
    season: str = "1"
    onward: bool = False  # into the next stratum


class RandomModel:
    """Its names all end in its tag, so that several models can share a file."""

    def __init__(self, random, tag, stratified, seasons, events):
        self.random, self.tag = random, tag
        count, self.strata, self.most = self.pick([s for s in SHAPES if (s[1] > 1) == stratified])
        self.names = [letter + tag for letter in "ABCD"[:count]]
        cells = count * self.strata
        self.initial = random.multinomial(self.most * 2 // 3, np.full(cells, 1 / cells))
        self.transitions = [self.draw_transition(*ARITIES[i]) for i in range(3)]
        self.transitions.append(self.draw_transition(*self.pick(ARITIES[3:])))
        self.transitions += self.draw_flows()
        if seasons:
            self.pick(self.transitions).season = self.pick(SEASONS)
        self.move = self.trigger = None
        if events:
            self.draw_events()

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def some_names(self, count):
        return [self.pick(self.names) for _ in range(count)]

    def draw_transition(self, taken, given):
        takes, (x, y) = self.some_names(taken), self.some_names(2)
        n = f"n{self.tag}"
        law = self.pick(LAWS).format(x=takes[0] if takes else x, y=y, all_y=f"all_{y}", n=n)
        rate = f"{self.random.uniform(0.3, 1):.3f} * {law}"
        if given > taken:
            rate += f" * ({n} <= {self.most - given + taken})"
        shares = (0.375, 0.625) if taken and given and self.random.random() < 0.3 else (1,)
        branches = {tuple(sorted(self.some_names(given))): share for share in shares}
        whole = sum(branches.values())
        return Transition(takes, [(s / whole, list(to)) for to, s in branches.items()], rate)

    def draw_flows(self):
        """A chain through the compartments, so that no model stands still, and travel."""
        flows = [
            Transition([a], [(1, [b])], f"{self.random.uniform(0.3, 0.8):.3f} * {a}")
            for a, b in itertools.pairwise(self.names)
        ]
        traveller = self.pick(self.names)
        travel = Transition([traveller], [(1, [traveller])], f"0.7 * {traveller}", onward=True)
        return flows + [travel] * (self.strata > 1)

    def draw_events(self):
        source, target = self.random.permutation(self.names)[:2].tolist()
        amount = self.pick([{"fraction": 0.4}, {"count": 2}])
        self.move = self.pick([0.3, *TIMES[:2]]), {"from": source, "to": target, **amount}
        self.trigger = f"all_{self.pick(self.names)}", int(self.random.integers(2, 5))
        for transition in self.transitions[1::2]:
            transition.rate += f" * v{self.tag}"

    # The model as episim reads it.

    def sections(self):
        tag, index = self.tag, f"[place{self.tag}]" * (self.strata > 1)
        initial = self.initial.reshape(len(self.names), self.strata).tolist()
        totals = {f"all_{name}": f"total({name})" if index else name for name in self.names}
        return {
            "dimensions": {f"place{tag}": self.strata} if index else {},
            "variables": {f"v{tag}": 1} if self.trigger else {},
            "compartments": {
                name + index: counts if index else counts[0]
                for name, counts in zip(self.names, initial, strict=True)
            },
            "define": {**totals, f"n{tag}": " + ".join(totals)},
            "transitions": {
                f"step{number}{tag}{index}": self.spell(transition)
                for number, transition in enumerate(self.transitions)
            },
            "events": self.spell_events(index) if self.move else {},
        }

    def spell(self, transition):
        onward = f"[place{self.tag} + 1]" * transition.onward
        to = {" + ".join(names) + onward or "none": share for share, names in transition.branches}
        return {
            **({"from": " + ".join(transition.takes)} if transition.takes else {}),
            "to": to if len(to) > 1 else next(iter(to)),
            "rate": f"{transition.rate} * ({transition.season})",
        }

    def spell_events(self, index):
        tag, (time, move), (watched, level) = self.tag, self.move, self.trigger
        return {
            f"campaign{tag}{index}": {"at": time, "move": move},
            f"lower{tag}": {"when": f"{watched} >= {level}", "set": {f"v{tag}": LOWERED}},
            f"restore{tag}": {"when": f"{watched} < {level - 1}", "set": {f"v{tag}": 1}},
        }


def combine(models):
    """One model file's content, in which the models run side by side."""
    document = {"time": {"at": list(TIMES)}}
    for model in models:
        for section, entries in model.sections().items():
            if entries:
                document.setdefault(section, {}).update(entries)
    return document


class MasterEquation:
    """A state is a row: the counts by compartment and stratum, then 1 if v is lowered."""

    def __init__(self, model):
        self.model = model
        counts = [()]
        for _ in model.initial:
            counts = [(*row, n) for row in counts for n in range(model.most - sum(row) + 1)]
        self.counts = np.array(counts)
        self.states = np.array([(*row, low) for row in counts for low in (0, 1)])
        self.generators = {}
        for transition in model.transitions:
            for stratum in range(model.strata - transition.onward):
                known = self.generators.get(transition.season, 0)
                self.generators[transition.season] = known + self.generator(transition, stratum)

    def number(self, counts):
        """The rows of self.counts that these are, all of which must be possible."""
        assert counts.min() >= 0 and counts.sum(1).max() <= self.model.most
        weights = (self.model.most + 1) ** np.arange(counts.shape[1])[::-1]
        return np.searchsorted(self.counts @ weights, counts @ weights)

    def cells(self, names, stratum):
        """A state that holds these individuals."""
        at = [self.model.names.index(name) * self.model.strata + stratum for name in names]
        return np.bincount(np.array(at, int), minlength=self.states.shape[1])

    def values(self, states, stratum):
        """What expressions read."""
        model = self.model
        counts = states[:, :-1].reshape(-1, len(model.names), model.strata)
        values = {f"n{model.tag}": counts.sum((1, 2))}
        values[f"v{model.tag}"] = np.where(states[:, -1], LOWERED, 1)
        for at, name in enumerate(model.names):
            values[name], values[f"all_{name}"] = counts[:, at, stratum], counts[:, at].sum(1)
        return values

    def flow(self, weights, change):
        """The matrix that takes a share of each state's probability to the state plus `change`."""
        sources = np.flatnonzero(weights)
        after = (self.states + change)[sources]
        shape = (len(self.states),) * 2
        if not len(sources):
            return sparse.csr_array(shape)
        if self.model.trigger:
            watched, level = self.values(after, 0)[self.model.trigger[0]], self.model.trigger[1]
            after[:, -1] = (watched >= level) | (after[:, -1] == 1) & (watched >= level - 1)
        targets = 2 * self.number(after[:, :-1]) + after[:, -1]
        return sparse.csr_array((weights[sources], (targets, sources)), shape)

    def generator(self, transition, stratum):
        taken = self.cells(transition.takes, stratum)
        rates = eval(transition.rate, self.values(self.states, stratum))
        rates = rates * (self.states >= taken).all(1)
        return -sparse.diags_array(rates) + sum(
            self.flow(share * rates, self.cells(names, stratum + transition.onward) - taken)
            for share, names in transition.branches
        )

    def after_move(self, law):
        move = self.model.move[1]
        for stratum in range(self.model.strata):
            source, target = (self.cells([move[end]], stratum) for end in ("from", "to"))
            there = self.states @ source
            chances = [
                stats.binom.pmf(moved, there, move["fraction"])
                if "fraction" in move
                else 1.0 * (np.minimum(there, move["count"]) == moved)
                for moved in range(self.model.most + 1)
            ]
            law = sum(self.flow(p, n * (target - source)) @ law for n, p in enumerate(chances))
        return law

    def solve(self, speed=1):
        """The probabilities of self.counts at each of TIMES, with every rate times `speed`."""

        def slope(t, law):
            time = {"t": t, "sin": np.sin, "exp": np.exp}
            return speed * sum(eval(f, time) * (q @ law) for f, q in self.generators.items())

        start = (self.states == [*self.model.initial, 0]).all(1)
        law, laws = self.flow(1.0 * start, 0) @ start, []
        move_time = self.model.move[0] if self.model.move else 0
        for span in itertools.pairwise(sorted({0, move_time, *JUMPS, *TIMES})):
            law = integrate.solve_ivp(slope, span, law, rtol=1e-7, atol=1e-10).y[:, -1]
            if span[1] == move_time:
                law = self.after_move(law)
            if span[1] in TIMES:
                laws.append(np.maximum(law[::2] + law[1::2], 0))
        return laws
