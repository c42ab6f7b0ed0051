test_that("values reach the model with all their digits", {
  rate <- 0.1 + 0.2
  expect_identical(run_towns(set = c(rate = rate))$parameters$rate, rate)
  rates <- c(1 / 3, pi, rate)
  expect_identical(unname(run_towns(samples = data.frame(rate = rates))$parameters$rate), rates)
})

test_that("strata are joined by name, or else by position", {
  start <- function(value) run_towns(set = list(I = value))$mean$I[1, ]
  expected <- setNames(c(1, 2, 3), towns)
  expect_identical(start(1:3), expected)
  expect_identical(start(rev(expected)), expected)
  expect_identical(start(data.frame(town = factor(rev(towns)), n = 3:1)), expected)
  expect_identical(start(table(town = rep(towns, 1:3))), expected)
  expect_identical(unname(start(quote(2 * 3))), c(6, 6, 6))
  expect_error(start(replace(expected, 2, NA)), "missing value", class = "episim_input_error")
  expect_error(start(c(Hull = 1, expected)), "Hull", class = "episim_input_error")

  weights <- matrix(1:6 / 7, 3, dimnames = list(town = towns, age = c("young", "old")))
  for (given in list(weights, unname(weights), t(weights[3:1, 2:1]))) {
    expect_identical(run_towns(set = list(weight = given))$parameters$weight, weights)
  }
})

test_that("a data frame with dates is a time series", {
  doses <- data.frame(day = as.Date("2021-03-01") + c(0, 7), doses = c(5, 8))
  expect_error(run_towns(set = list(doses = doses)), "covers 2021-03-01")
  held <- run_towns(set = list(doses = list(file = doses, outside = "hold")))
  expect_equal(unname(held$mean$delivered), c(5, 8, 8))
})

test_that("a series from a data frame is read as the model's own", {
  late <- model("
time: {start: 2021-03-01, end: 2021-03-15}
parameters: {doses: {times: [0, 1], values: [1, 2], lag: 3, outside: hold}}
compartments: {V: 0}
transitions: {vaccination: {to: V, rate: doses}}")
  doses <- data.frame(day = as.Date("2021-03-01") + c(0, 7), doses = c(5, 8))
  keys <- function(value) {
    described <- jsonlite::parse_json(check_model(late, set = list(doses = value), json = TRUE))
    unlist(described$parameters$doses$definition[c("lag", "outside")])
  }
  expect_identical(keys(doses), c(lag = "3", outside = "hold"))
  expect_identical(keys(list(file = doses, outside = "zero")), c(lag = "3", outside = "zero"))
})

test_that("a run takes tables of its own, and numbers that have a name", {
  more <- list("towns.csv" = data.frame(town = towns, people = 1:3))
  result <- run_towns(tables = more, set = list(rate = quantile(1:3, 0.5)))
  expect_identical(unname(result$mean$I[1, ]), c(1, 2, 3))
  expect_identical(result$parameters$rate, 2)
  expect_identical(unname(run_towns()$mean$I[1, ]), c(100, 200, 300))
})

test_that("sweeps and pools take lists and data frames", {
  swept <- run_towns(sweep = list(rate = c(0.5, 1)))$outcomes$left
  expect_identical(names(dimnames(swept)), c("rate", "replica", "town"))
  expect_equal(unname(rowMeans(swept[, , 3])), 300 * exp(-2 * c(0.5, 1)), tolerance = 0.05)
  expect_identical(run_towns(sweep = expand.grid(rate = c(0.5, 1)))$outcomes$left, swept)
  pooled <- run_towns(pool = list(rate = c(0.5, 1)))$outcomes$left
  expect_equal(mean(pooled[, 3]), 150 * (exp(-1) + exp(-2)), tolerance = 0.05)
})

test_that("notes are messages, warnings are warnings, and quiet stops both", {
  samples <- data.frame(rate = 1:2, id = 1:2)
  expect_message(run_towns(samples = samples), "id", class = "episim_message")
  expect_silent(run_towns(samples = samples, quiet = TRUE))
  spare <- model(sub("parameters:", "parameters:\n  spare: 1", as.character(sir)))
  expect_warning(check_model(spare), "unused", class = "episim_warning")
})

test_that("a failed run is an error, and the model still works", {
  expect_error(run(sir, max_events = 5), class = "episim_run_error")
  expect_length(run(sir, replicas = 3)$outcomes$final_size, 3)
})

test_that("an interrupt or an error in `progress` stops a run, and the model still works", {
  expected <- run(sir, replicas = 3)$outcomes
  reached <- 0
  interrupt <- function(done) {
    if (reached == 0 && done > 0) tools::pskill(Sys.getpid(), tools::SIGINT)
    reached <<- done
  }
  stopped <- tryCatch(run(sir, replicas = 1e5, progress = interrupt), interrupt = identity)
  expect_s3_class(stopped, "interrupt")
  expect_lt(reached, 1)
  expect_error(run(sir, replicas = 1e5, progress = function(done) stop("enough")), "enough")
  expect_identical(run(sir, replicas = 3)$outcomes, expected)
})

test_that("a forked process gets an error, and can read results", {
  result <- run(sir, replicas = 3)
  answers <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
    list(tryCatch(run(sir), episim_error = conditionMessage), result$outcomes)
  })
  expect_match(answers[[1]][[1]], "fork")
  expect_identical(answers[[2]][[2]], result$outcomes)
})
