\name{model}
\alias{model}
\alias{example_model}
\alias{example_models}
\alias{check_model}
\alias{print.episim_model}
\alias{as.character.episim_model}
\title{Read a model}
\description{
\code{model} reads and checks a model. \code{example_model} gives one of the built-in models, which
\code{example_models} lists. \code{check_model} says how episim understood a model, and so does
printing it. \code{as.character} gives its text.
}
\usage{
model(x, tables = list())
example_model(name, tables = list())
example_models()
check_model(model, ...)
}
\arguments{
\item{x}{The path of a YAML file, YAML text, or a list with the same sections. One string is taken
  as text if it has a line break or starts with a brace.}
\item{tables}{A list of data frames, named after the files that they stand in for. An entry can also
  be a matrix, the text of the file, or a result whose \code{dataset} the model reads.}
\item{name}{The name of a built-in model.}
\item{model}{A model.}
\item{\dots}{Options such as \code{set}, \code{sweep} and \code{method}, as in \code{\link{run}}.}
}
\details{
The manual of episim describes the model language, in \file{docs/reference/language.md}.

In a list, a data frame can stand wherever the model could read a table. It is a time series if it
has one column of dates, or a column called \code{time}. To add other keys, write
\code{list(file = frame, outside = "hold")}. An expression is a string, or comes from
\code{\link{quote}}. Write a list of one label as \code{list("all")}.

The model's own text and its \code{tables} are copied. Other files are read when the model runs.
They are found from the folder of the model's file or, for text and lists, from the working directory
at the time of this call.
}
\value{
\code{model} and \code{example_model} return an object of the class \code{episim_model}.
\code{example_models} returns a data frame, and \code{check_model} a string.
}
\examples{
towns <- data.frame(town = c("Hull", "Ayr"), population = c(2600, 470))

model("
time: {end: 30}
dimensions:
  town: {file: towns.csv, column: town}
compartments:
  I[town]: {file: towns.csv}
transitions:
  recovery[town]: {from: I, per_capita: 0.1}
", tables = list("towns.csv" = towns))

# The same model as a list.
model(list(
  time = list(end = 30),
  dimensions = list(town = towns$town),
  compartments = list("I[town]" = towns),
  transitions = list("recovery[town]" = list(from = "I", per_capita = 0.1))
))

head(example_models())
cat(as.character(example_model("sir")))
}
