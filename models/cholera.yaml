# Cholera with a reservoir in the water, after Codeço (2001). People are infected by drinking, and
# not by each other. The amount of bacteria is a real number, which follows a differential equation
# between the random infections and recoveries. R0 is 2.5.
name: cholera
description: A cholera outbreak that spreads through a town's water.
time: {end: 365, step: 1, unit: day}
parameters:
  people: 10_000
  drinking: 0.5       # exposures to the water, a day
  half_dose: 1e6      # bacteria in a ml, at which half of the exposures infect
  shedding: 25        # bacteria that each case adds to a ml, a day
  decay: 0.25         # of the bacteria, a day
  days_ill: 5
  alarm: 5000         # bacteria in a ml, at which chlorination begins
  chlorine: 0.1       # further decay that chlorination adds, a day; 0.4 is enough
variables:
  chlorinated: 0
compartments:
  S: people - I
  I: 5
  R: 0
continuous:
  W: {initial: 0, change: shedding * I - (decay + chlorinated * chlorine) * W}
infected: [I, W]
transitions:
  infection: {from: S, to: I, per_capita: drinking * W / (half_dose + W)}
  recovery: {from: I, to: R, duration: days_ill}
events:
  chlorination: {when: W >= alarm, once: true, set: {chlorinated: 1}}
outputs:
  cases: count(infection)
  Rt: reproduction_number()
outcomes:
  final_size: final(R)
  peak_bacteria: peak(W)
  under_control: first_time(reproduction_number() < 1)
