# Vaccination at birth, as in Kendrick (UMMISCO). It slows the return of susceptibles to 30%.
name: measles_vaccination
description: Measles when 70% of newborns are vaccinated.
extends: measles.yaml
parameters:
  coverage: 0.7
transitions:
  birth:
    to: {R: coverage, S: 1 - coverage}
    rate: mu * N
outputs:
  vaccinated: cumulative(birth, R)
