\name{fit}
\alias{fit}
\alias{particle_filter}
\alias{coef.episim_result}
\alias{logLik.episim_result}
\alias{as_draws.episim_result}
\title{Fit a model to its data}
\description{
\code{fit} estimates the parameters that have a prior, from the model's \code{observations}. It gives
draws from the posterior or, with \code{maximum = TRUE}, the maximum of the likelihood.
\code{particle_filter} estimates the likelihood at fixed values, and the hidden states.
}
\usage{
fit(model, ..., progress = interactive(), quiet = FALSE)
particle_filter(model, ..., progress = interactive(), quiet = FALSE)

\method{coef}{episim_result}(object, ...)
\method{logLik}{episim_result}(object, ...)
}
\arguments{
\item{model}{A \code{\link{model}} with observations.}
\item{\dots}{Any options of \command{episim fit} or \command{episim filter}, written as in
  \code{\link{run}}. Examples are \code{particles = 5000}, \code{draws = 4000} and
  \code{profile = list(beta = seq(2, 5, 0.25))}. \code{coef} and \code{logLik} take none.}
\item{progress, quiet}{As in \code{\link{run}}.}
\item{object}{The result of a fit or a filter.}
}
\details{
A fit that has not converged gives a warning, which says what to try. It still returns its result,
so that you can look at the draws.

\code{posterior::as_draws(result)} gives the draws to the packages posterior and bayesplot, and
\code{posterior::as_draws(result, "prior")} gives those of the prior. To forecast, give the fit to
\code{\link{run}} as \code{start_from}.
}
\value{
\code{fit} and \code{particle_filter} return an \link{episim_result}. \code{coef} returns the
posterior means, or the values at the maximum. \code{logLik} returns the log-likelihood of a filter
or a maximum. Its degrees of freedom are \code{NA}, because a result does not say which parameters
are free and which follow from them.
}
\examples{
school <- example_model("boarding_school")

# The differential equations are quick to fit. Leave out `method` for the stochastic model.
estimate <- fit(school, method = "ode")
coef(estimate)
if (requireNamespace("posterior", quietly = TRUE)) posterior::as_draws(estimate)

logLik(particle_filter(school, method = "ode", set = coef(estimate)))
}
