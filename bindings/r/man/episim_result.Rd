\name{episim_result}
\alias{episim_result}
\alias{as.data.frame.episim_result}
\alias{summary.episim_result}
\alias{print.episim_result}
\alias{plot.episim_result}
\alias{read_result}
\alias{write_result}
\alias{result_attribute}
\alias{compare_results}
\title{Use a result}
\description{
A result holds groups of variables, which \code{names(result)} lists. You can get a group as a data
frame or as labelled arrays, summarise the result, draw it and store it. \code{compare_results} says
whether two results are identical, agree apart from chance, or differ.
}
\usage{
\method{as.data.frame}{episim_result}(x, row.names = NULL, optional = FALSE, ...,
              group = row.names, stringsAsFactors = TRUE)
\method{summary}{episim_result}(object, ...)
\method{plot}{episim_result}(x, y = NULL, ..., var = y, width = NULL, output = NULL)

read_result(path)
write_result(result, path)
result_attribute(result, name)
compare_results(result, other, tolerance = NULL)
}
\arguments{
\item{x, object, result, other}{A result.}
\item{group, row.names}{The group, such as \code{"mean"}, \code{"quantiles"}, \code{"trajectories"},
  \code{"outcomes"} or \code{"posterior"}. It can be the second argument.}
\item{optional, stringsAsFactors}{These are ignored.}
\item{\dots}{Any options of \command{episim export} or \command{episim plot}. Examples are
  \code{var = c("I", "R")}, \code{select = list(age = "0-4", time = "10..50")}, \code{wide = TRUE}
  for a data frame, and \code{kind = "histogram"} for a plot. \code{summary} takes none.}
\item{y, var}{The variables to draw.}
\item{width}{The width of the picture in pixels. By default it suits the graphics device.}
\item{output}{An SVG file to write, in place of drawing on the graphics device.}
\item{path}{An HDF5 file, of the kind that the command \command{episim} reads and writes.}
\item{tolerance}{The option of \command{episim compare} with this name.}
\item{name}{A fact about the run, such as \code{"seed"}, \code{"events"} or \code{"device"}.}
}
\section{Data frames}{
Each row holds one value, and there is a column for each dimension. Labels are factors, whose levels
are in the model's order. Replicas, samples, chains and draws are numbered from 0, as in the file.

A model with dates adds the column \code{date}. It is a \code{Date} or, if some outputs are not at
midnight, a \code{POSIXct} in UTC. A count covers the time from \code{period_start} up to
\code{date}. So use \code{period_start} when you compare simulated cases with reported ones.
}
\section{Arrays}{
\code{result$quantiles$I} is an array with the dimensions quantile, time, and then the strata. The
dimensions of a study come first. A variable with one dimension is a vector. Strata, times and dates
are the names along a dimension, so \code{result$mean$I["2020-03-01", "0-4"]} is one value.
}
\value{
\code{summary} and \code{compare_results} return a list of the numbers that they print.
\code{plot} invisibly returns the
picture as SVG text. \code{result_attribute} returns a string, or \code{NULL} if there is no such
fact. \code{read_result} returns a result, and \code{write_result} invisibly returns its argument.
}
\examples{
result <- run(example_model("sir"), replicas = 100)
head(as.data.frame(result, "quantiles", var = "I"))
quantile(result$outcomes$final_size)
summary(result)$outcomes$final_size$mean
plot(result, "I")

path <- tempfile(fileext = ".h5")
write_result(result, path)
result_attribute(read_result(path), "seed")
}
