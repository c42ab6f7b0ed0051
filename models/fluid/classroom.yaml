# One infectious pupil spends a school day in the room of classroom_air.yaml; run that first, in
# this folder. The mean of `infected` is each seat's risk. `wells_riley` is the risk that every seat
# would have if the air were well mixed.
name: classroom
description: Airborne infection by seat, beside the well-mixed answer.
time: {end: 6, step: 0.25, unit: hour}
dimensions:
  seat: {file: classroom_seats.csv, column: label}
parameters:
  # The concentration at the first seat for each unit of shedding at the second.
  transfer[seat, seat]: {file: classroom_air.h5, dataset: transfer/virus}
  shedding: 25    # quanta an hour
  breathing: 0.5  # cubic metres an hour
  # The room as classroom_air.yaml has it, for the well-mixed answer.
  volume: 8 * 6 * 3
  air_changes: 6
  loss: 0.9
compartments:
  S[seat]: 1 - I
  E[seat]: 0
  I[seat]: {B2: 1}
define:
  quanta[seat]: sum(transfer[seat, source] * shedding * I[source] for source in seat)
transitions:
  infection[seat]:
    from: S
    to: E
    per_capita: breathing * quanta
outcomes:
  cases: final(total(E))
  wells_riley: final(1 - exp(-breathing * shedding * t / (volume * (air_changes + loss))))
  infected[seat]: final(E)
