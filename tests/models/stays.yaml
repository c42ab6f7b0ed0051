# Many small experiments with stays, none of which touches another.
time: {end: 12, step: 0.5}
dimensions:
  patch: [a, b]
  day: 3
parameters:
  n: 1000
  death: 0.15
  births: 40
  chance[day]: [0.2, 0.5, 0.3]
  burst: 3
compartments:
  Gamma: n
  Lognormal: n
  Weibull: n
  Uniform: n
  Fixed: n
  Listed: n
  Named: n
  Rivals: n
  Recovered: 0
  Dead: 0
  Open: 0
  First: n
  Second: 0
  Travelling[patch]: [n, 0]
  Culled: n
  Settled: n
  Virus: 0
  S: 9 * n
  E: n / 2
  I: 0
transitions:
  gamma: {from: Gamma, stay: "gamma(5.4, 0.9)"}
  lognormal: {from: Lognormal, stay: "lognormal(1.6, 0.5)"}
  weibull: {from: Weibull, to: burst Virus, stay: "weibull(1.5, 4)"}
  uniform: {from: Uniform, stay: "uniform(2, 9)"}
  fixed: {from: Fixed, stay: 10}
  listed: {from: Listed, stay: [0, 0.1, 0.3, 0.4, 0.2]}
  named: {from: Named, stay: table(chance)}
  outcome: {from: Rivals, to: {Recovered: 0.7, Dead: 0.3}, stay: "gamma(4, 1.25)"}
  other_causes: {from: Rivals, per_capita: death}
  arrival: {to: Open, rate: births}
  departure: {from: Open, stay: "lognormal(1, 0.6)"}
  emigration: {from: Open, per_capita: death}
  passage: {from: First, to: Second, stay: "gamma(3, 1)"}
  end: {from: Second, stay: "gamma(4, 1)"}
  travel[i in patch, j in patch]:
    {from: "Travelling[i]", to: "Travelling[j]", per_capita: "if(i == j, 0, 0.2)"}
  clearance[patch]: {from: Travelling, stay: "gamma(8, 0.75)"}
  slaughter: {from: Culled, stay: 6}
  leaving: {from: Settled, stay: "gamma(5.4, 0.9)", initial_stages: spread}
  infection: {from: S, to: E, per_capita: 0.15 * I / n}
  onset: {from: E, to: I, stay: "gamma(3, 1)"}
  recovery: {from: I, stay: "gamma(3, 1)"}
events:
  delivery: {at: 2.3, move: {to: Culled, count: n}}
  cull: {at: 4, move: {from: Culled, fraction: 0.4}}
  convoy: {at: 3, move: {from: 'Travelling["a"]', to: 'Travelling["b"]', fraction: 0.5}}
outputs:
  left: cumulative(gamma)
outcomes:
  bed_days: integral(Gamma)
  cost: accrued(gamma, t)
  highest: peak(I)
