\name{run}
\alias{run}
\alias{command_options}
\alias{devices}
\title{Simulate a model}
\description{
\code{run} simulates many replicas of a model. \code{command_options} lists the options of a
command, and \code{devices} lists the CPUs and GPUs that episim can use.
}
\usage{
run(model, ..., progress = interactive(), quiet = FALSE)
command_options(command = "run")
devices()
}
\arguments{
\item{model}{A \code{\link{model}}.}
\item{\dots}{Any options of the command \command{episim run}, with \code{_} in place of \code{-}.
  \code{NULL} leaves an option at its default.}
\item{progress}{Whether to show a progress bar when the work takes more than a second. It can also
  be a function, which is called with the share that is done.}
\item{quiet}{\code{TRUE} turns off progress, notes and warnings.}
\item{command}{\code{"run"}, \code{"fit"}, \code{"filter"}, \code{"check"}, \code{"plot"} or
  \code{"export"}.}
}
\section{The main options}{
\describe{
\item{\code{replicas}}{How many times to simulate the epidemic. The default is 1000.}
\item{\code{seed}}{The seed of the random numbers. The default is 1, so the same call gives the same
  result. \code{\link{set.seed}} has no effect on it.}
\item{\code{method}}{\code{"ssa"}, which is exact, \code{"tau"}, \code{"binomial"} or \code{"ode"}.}
\item{\code{set}}{A list of new values for parameters, initial counts, \code{time.end} or
  \code{time.step}. A value is a number, a date, or an expression as a string. For strata it is a
  vector, a matrix, an array or a data frame. Those with names are joined to the strata by name, and
  those without by position. A data frame with a column of dates, or one called \code{time}, is a
  time series. It keeps the \code{interpolate}, \code{lag} and \code{outside} of the model's own.
  \code{list(file = frame, outside = "hold")} gives these, or other keys of a table.}
\item{\code{tables}}{Data frames in place of files, as in \code{\link{model}}, for this call only.}
\item{\code{sweep}}{A list with a vector of values for each parameter. Every combination is run.}
\item{\code{samples}}{A data frame with one set of parameters in each row. Each row gets its own
  replicas and statistics.}
\item{\code{pool}}{A data frame like that of \code{samples}. Each replica takes one row, and the
  statistics cover them all.}
\item{\code{start_from}}{A fit, or a run that had \code{keep_state = TRUE}, to go on from. It is a
  result or the path of one.}
\item{\code{output}}{A file to write the result to. Without it, the result stays in memory.}
}
}
\value{
\code{run} returns an \link{episim_result}. \code{command_options} returns a data frame, and
\code{devices} a string.
}
\examples{
sir <- example_model("sir")
result <- run(sir, replicas = 100, set = list(beta = 0.25))
summary(result)

swept <- run(sir, replicas = 20, sweep = list(beta = c(0.2, 0.3, 0.4)))
rowMeans(swept$outcomes$final_size)

command_options("run")$name
}
