\name{simulation}
\alias{simulation}
\alias{advance}
\alias{restart}
\alias{set_parameters}
\alias{copy_replicas}
\alias{export_states}
\alias{import_states}
\title{Advance replicas yourself}
\description{
A simulation lets you stop the replicas at any time, look at them and change them. Use it for a
policy that responds to the epidemic, or for a sampler of your own.
}
\usage{
simulation(model, ...)
advance(simulation, time, progress = interactive())
restart(simulation)
set_parameters(.simulation, ...)
copy_replicas(simulation, sources)
export_states(simulation)
import_states(simulation, states)
}
\arguments{
\item{model}{A \code{\link{model}}.}
\item{\dots}{For \code{simulation}, options as in \code{\link{run}}. For \code{set_parameters}, new
  values by name. A vector without names has one number, or one for each replica. To give each
  replica its own value later, do so before the first advance or write too. A vector with names, an array or
  a data frame gives values to the strata, as \code{set} does in \code{\link{run}}.}
\item{simulation, .simulation}{A simulation.}
\item{time}{A later time, up to the model's end. It is a number in the model's unit, or a date.}
\item{progress}{As in \code{\link{run}}.}
\item{sources}{For each replica, the one whose state it is to take, counted from 1. One number
  applies to all. The copies then go on independently. Each keeps the values that
  \code{set_parameters} gave it.}
\item{states}{What \code{export_states} gave, for the same model, method and number of replicas.}
}
\details{
\code{simulation$I} reads a compartment, a variable or an output. It has one value for each replica
or, with strata, one row. Outcomes can be read at the model's end. \code{names(simulation)} lists all
of these, and \code{time(simulation)} is the current time as a number.

\code{simulation$I <- values} changes a compartment or a variable. Give one number, or the same shape
as you read. Strata that have names are joined by name. \code{restart} puts the replicas back at the
start, and keeps the parameters as they are now.

Unlike most objects in R, a simulation is changed in place. After \code{b <- a}, both names mean the
same simulation. After an interrupt or a failed replica, restart it or import states.
}
\value{
\code{simulation} returns an object of the class \code{episim_simulation}, and \code{export_states}
a raw vector. The others invisibly return the simulation.
}
\examples{
outbreaks <- simulation(example_model("sir"), replicas = 100)
set_parameters(outbreaks, beta = rep(0.3, 100))

# Each week, halve transmission in the replicas that have more than 500 cases.
for (day in seq(7, 154, by = 7)) {
  advance(outbreaks, day)
  set_parameters(outbreaks, beta = ifelse(outbreaks$I > 500, 0.15, 0.3))
}
summary(outbreaks$R)
}
