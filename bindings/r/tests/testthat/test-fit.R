school <- example_model("boarding_school")
estimate <- fit(school, method = "ode")

test_that("the draws go to the package posterior, chain by chain", {
  skip_if_not_installed("posterior")
  draws <- posterior::as_draws(estimate)
  expect_identical(posterior::variables(draws), names(estimate$posterior))
  beta <- posterior::extract_variable_matrix(draws, "beta")
  expect_identical(unname(t(beta)), unname(estimate$posterior$beta))
  expect_equal(coef(estimate)[["beta"]], mean(beta))
})

test_that("the likelihood is that of R's own density", {
  values <- coef(estimate)
  filtered <- particle_filter(school, method = "ode", set = values)
  counts <- filtered$observed_data$in_bed
  densities <- dnbinom(counts, size = 20, mu = values[["rho"]] * filtered$mean$B, log = TRUE)
  expect_equal(c(logLik(filtered)), sum(densities, na.rm = TRUE))
  expect_identical(attr(logLik(filtered), "nobs"), 14L)
  expect_error(coef(filtered), "no posterior", class = "episim_error")

  best <- fit(school, method = "ode", maximum = TRUE)
  expect_named(coef(best), names(values))
  expect_gte(logLik(best), logLik(filtered))
})

test_that("a forecast starts where the fit ends", {
  end <- as.Date("1978-02-10")
  forecast <- run(school, method = "ode", start_from = estimate, set = list(time.end = end))
  expect_identical(range(as.data.frame(forecast, var = "B")$date), c(as.Date("1978-02-04"), end))
  expect_equal(forecast$mean$B[[1]], mean(estimate$paths$B[, , "1978-02-04"]), tolerance = 0.03)
})
