"""The workloads as plain reaction networks, which every peer can take."""

from collections import Counter
from dataclasses import dataclass

State = dict[str, float]


@dataclass(frozen=True)
class Reaction:
    """Its rate is the sum of the terms, each a constant times some counts, over any divisor."""

    reactants: list[str]
    products: list[str]
    terms: list[tuple[float, list[str]]]
    divisor: tuple[str, ...] = ()  # counts that add up to it

    @property
    def mass_action(self) -> float | None:
        """The rate constant, if the law of mass action gives the rate."""
        constant, counts = self.terms[0]
        plain = len(self.terms) == 1 and counts == self.reactants and not self.divisor
        return constant if plain else None

    @property
    def formula(self) -> str:
        terms = " + ".join("*".join([f"{k:.17f}", *counts]) for k, counts in self.terms)
        return f"({terms}) / ({' + '.join(self.divisor)})" if self.divisor else terms


@dataclass(frozen=True)
class Network:
    """A species is named by its compartment's letter and its stratum's number."""

    initial: dict[str, int]
    reactions: list[Reaction]
    end: int

    def figures(self, final: State) -> dict[str, float]:
        """Outcomes of episim's models. Each kind of reaction moves one of them."""
        gains: Counter[str] = Counter()
        for name, count in final.items():
            gains[name[1:]] += round(count) - self.initial[name]
        return {
            "final_size": sum(count for name, count in final.items() if name[0] == "R"),
            "spared": sum(count for name, count in final.items() if name[0] == "S"),
            "displaced": sum(gain**2 for gain in gains.values()),
        }


def flow(source: str, target: str, rate: float) -> Reaction:
    return Reaction([source], [target], [(rate, [source])])


def sir() -> list[Network]:
    infection = Reaction(["S0", "I0"], ["I0", "I0"], [(0.3 / 10000, ["S0", "I0"])])
    return [Network({"S0": 9990, "I0": 10, "R0": 0}, [infection, flow("I0", "R0", 0.1)], 160)]


def age() -> list[Network]:
    """With one infection for each group, and with one for each pair of groups."""
    groups = range(16)
    initial = {f"{x}{a}": 6250 if x == "S" else 0 for a in groups for x in "SEIR"}
    initial |= {"S4": 6240, "I4": 10}
    rest = [flow(f"E{a}", f"I{a}", 0.25) for a in groups]
    rest += [flow(f"I{a}", f"R{a}", 0.125) for a in groups]
    summed, paired = [], []
    for a in groups:
        terms = [(0.03 * (3 if a == b else 0.5) / 6250, [f"S{a}", f"I{b}"]) for b in groups]
        summed.append(Reaction([f"S{a}"], [f"E{a}"], terms))
        paired += [Reaction(counts, [f"E{a}", counts[1]], [(k, counts)]) for k, counts in terms]
    return [Network(initial, summed + rest, 200), Network(initial, paired + rest, 200)]


def patches(state: dict[str, list[int]], links: list[tuple[int, int]], days: int) -> list[Network]:
    """The busiest reactions come first, which shortens a linear search."""
    initial = {f"{x}{p}": count for x, counts in state.items() for p, count in enumerate(counts)}
    local = []
    for p in sorted(range(len(state["I"])), key=lambda p: -state["I"][p]):
        s, i, r = (f"{x}{p}" for x in "SIR")
        local += [Reaction([s], [i], [(0.3, [s, i])], (s, i, r)), flow(i, r, 0.1)]
    return [Network(initial, local + [flow(f"I{a}", f"I{b}", 0.01) for a, b in links], days)]
