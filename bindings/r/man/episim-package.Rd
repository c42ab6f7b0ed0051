\name{episim-package}
\alias{episim-package}
\alias{episim}
\docType{package}
\title{Simulate and fit stochastic epidemics}
\description{
episim simulates a compartment model thousands or millions of times, on a CPU or a GPU. Each
simulated epidemic is called a \emph{replica}. episim also fits a model to data, and forecasts from
the fit. With the same seed, it gives the same numbers as the command \command{episim}.
}
\details{
\tabular{ll}{
\code{\link{model}} \tab Read a model, and give it data frames. \cr
\code{\link{run}} \tab Simulate it. \cr
\code{\link{fit}}, \code{\link{particle_filter}} \tab Estimate its parameters, or its likelihood. \cr
\link{episim_result} \tab Get data frames, arrays, summaries and plots. \cr
\code{\link{simulation}} \tab Advance replicas yourself, and change them on the way.
}
\code{vignette("episim")} goes from a data frame to a forecast.
}
\section{Conditions}{
Errors have the class \code{episim_error}. Those that come from the model, the data or an argument
are also an \code{episim_input_error}, and the others an \code{episim_run_error}. An error has the
fields \code{reason}, \code{file}, \code{line}, \code{column} and \code{hint}. A field is \code{NULL}
if it does not apply.

Warnings have the class \code{episim_warning}, and notes are messages of the class
\code{episim_message}. Ctrl-C, or Esc in RStudio, stops a run, and you can use the model again
afterwards.
}
\section{Other processes}{
A run already uses all the cores, so a sweep is usually quicker than several processes. Models and
results can be stored with \code{\link{saveRDS}}, and sent to the workers of
\code{parallel::makeCluster()}. OpenCL does not work in a copy of a process that has used it. So
after your first run, a run inside \code{parallel::mclapply()} gives an error.
}
\examples{
error <- tryCatch(run(example_model("sir"), set = list(bta = 0.2)), episim_error = identity)
error$reason
error$hint
}
