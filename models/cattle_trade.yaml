# The holdings, the movements in data/ and the disease are all made up. To use real records, give
# the model a table of holdings and a table of movements with the same columns.
name: cattle_trade
description: A cattle disease that spreads between 24 holdings by recorded movements, with and without a ban.
time: {start: 2024-03-01, end: 2024-08-30, step: 7, unit: day}
dimensions:
  holding: {file: data/cattle_holdings.csv, column: holding}
parameters:
  cattle[holding]: {file: data/cattle_holdings.csv, value: cattle}
  beta: 0.25          # infections a day by one animal in a susceptible herd
  latent: 6           # days
  infectious: 10
  noticed_at: 15      # new cases on a holding within two weeks
  bans: 0             # 1 if a holding may not sell or buy once the disease is noticed there
variables:
  trading[holding]: 1
compartments:
  S[holding]: cattle - E
  E[holding]: {D01: 3}
  I[holding]: 0
  R[holding]: 0
define:
  herd[holding]: S + E + I + R
transitions:
  infection[holding]: {from: S, to: E, per_capita: beta * I / herd}
  onset[holding]: {from: E, to: I, duration: latent, stages: 2}
  recovery[holding]: {from: I, to: R, duration: infectious}
events:
  # A ban begins at midnight, and so stops the movements of that day, which happen at noon.
  ban[holding]:
    when: bans and recent(onset, 14) >= noticed_at
    once: true
    set: {trading: 0}
  # The animals of each movement are drawn at random from the whole herd.
  trade[a in holding, b in holding]:
    rows: {file: data/cattle_moves.csv, time: date, index: [source, destination], value: animals}
    move:
      from: ["S[a]", "E[a]", "I[a]", "R[a]"]
      to: ["S[b]", "E[b]", "I[b]", "R[b]"]
      count: value * trading[a] * trading[b]
outputs:
  cases: count(onset)
  infected_holdings: sum(E + I > 0 for holding)
  moved: count(trade)
outcomes:
  total_cases: final(cumulative(onset))
  holdings_reached: sum(peak(I) > 0 for holding)
  animals_moved: final(cumulative(trade))
record: [cases, infected_holdings, moved, I, herd]
scenarios:
  free_trade: {}
  bans: {bans: 1}
