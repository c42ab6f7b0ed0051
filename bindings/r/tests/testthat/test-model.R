test_that("a file, text and a list give the same model", {
  folder <- tempfile()
  dir.create(folder)
  writeLines(as.character(sir), file.path(folder, "sir.yaml"))
  before <- setwd(folder)
  from_file <- model("sir.yaml")
  setwd(before)
  from_list <- model(list(
    time = list(end = 160, unit = "day"),
    parameters = c(beta = 0.3, gamma = 0.1),
    compartments = list(S = 9990, I = 10L, R = 0),
    define = list(N = quote(S + I + R)),
    transitions = list(
      infection = list(from = "S", to = "I", rate = "beta * S * I / N"),
      recovery = list(from = "I", to = "R", per_capita = "gamma")
    ),
    outputs = list(cases = "count(infection)"),
    outcomes = list(final_size = "final(R)", peak_infected = "peak(I)")
  ))
  from_lines <- model(readLines(file.path(folder, "sir.yaml")))
  expected <- run(sir, replicas = 10)$outcomes
  for (other in list(from_file, from_list, from_lines)) {
    expect_identical(run(other, replicas = 10)$outcomes, expected)
  }
})

test_that("a list takes data frames, matrices and empty entries", {
  described <- check_model(model(list(
    time = list(start = as.Date("2021-01-01"), end = as.Date("2021-01-09")),
    dimensions = list(town = towns),
    parameters = list("flow[town, town]" = matrix(1:9, 3), gamma = "total(flow)"),
    compartments = list("I[town]" = data.frame(town = rev(towns), people = c(1, 20, 300))),
    transitions = list("recovery[town]" = list(from = "I", per_capita = "gamma")),
    scenarios = list(baseline = list(), quick = list(gamma = 1))
  )))
  expect_match(described, "321")
  expect_match(described, "[[1, 4, 7], [2, 5, 8], [3, 6, 9]]", fixed = TRUE)
  expect_match(described, "baseline")
})

test_that("an error has its place and its hint", {
  text <- sub("per_capita: gamma", "per_capita: gama", as.character(sir))
  error <- expect_error(model(text), class = "episim_input_error")
  expect_s3_class(error, "episim_error")
  expect_identical(basename(error$file), "model")
  expect_identical(error$line, grep("gama", strsplit(text, "\n")[[1]]))
  expect_match(error$reason, "gama")
  expect_match(error$hint, "gamma")
})

test_that("bad arguments are refused by name", {
  refused <- function(code, pattern) expect_error(code, pattern, class = "episim_input_error")
  refused(model("absent.yaml"), "absent.yaml")
  refused(model(3), "path of a file")
  refused(model(as.character(sir), tables = data.frame(a = 1)), "must be a list")
  refused(model(as.character(sir), tables = list("x.csv" = data.frame(a = 1))), "x.csv")
  refused(example_model("sri"), "sri")
  refused(run("sir.yaml"), "expected a model")
  refused(run(sir, 100), "needs a name")
  refused(run(sir, replica = 100), "replicas")
  refused(run(sir, replicas = NA), "`replicas` has a missing value")
  refused(run(sir, seed = 1, seed = 2), "'seed' is given twice")
  refused(run(sir, set = list(beta = NA)), "beta has a missing value")
  refused(run(sir, set = list(beta = NULL)), "beta is empty")
  refused(run(sir, set = list(time.end = as.difftime(2, units = "weeks"))), "difftime")
  refused(run(sir, sweep = data.frame(beta = 1:2, gamma = 1:2)), "not a full grid")
  refused(run(sir, samples = list(beta = 1:2, gamma = 1:3)), "differ in length")
})

test_that("the examples open with their tables", {
  expect_true(all(c("sir", "covid") %in% example_models()$name))
  expect_output(print(example_model("covid")), "intensive_care")
})

test_that("no function masks one of R's own, or a verb of dplyr", {
  own <- unlist(lapply(c("base", "stats", "utils", "graphics", "methods"), getNamespaceExports))
  verbs <- c("arrange", "count", "filter", "mutate", "pull", "rename", "select", "summarise")
  expect_identical(intersect(getNamespaceExports("episim"), c(own, verbs)), character())
})
