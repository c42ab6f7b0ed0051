result <- run_towns()
dates <- as.Date("2021-03-01") + c(0, 7, 14)

test_that("arrays have their labels and dates", {
  expect_identical(dimnames(result$mean$I), list(time = format(dates), town = towns))
  expected <- outer(exp(-0.5 * 0:2), c(100, 200, 300))
  expect_equal(unname(result$mean$I), expected, tolerance = 0.03)
  expect_identical(result$trajectories$I[, 3, ], result$outcomes$left[1:10, ])
  expect_identical(result_attribute(result, "replicas"), "50")
  expect_null(result_attribute(result, "absent"))
})

test_that("data frames have dates, and factors in the model's order", {
  frame <- as.data.frame(result, "quantiles")
  expect_identical(levels(frame$town), towns)
  expect_identical(levels(frame$variable), c("I", "recovered", "delivered"))
  medians <- subset(frame, variable == "I" & quantile == 0.5 & town == "01000")
  expect_identical(medians$date, dates)
  expect_identical(medians$value, unname(result$quantiles$I["0.5", , "01000"]))
  counts <- subset(frame, variable == "recovered" & quantile == 0.5)
  expect_identical(counts$period_start, dates[c(1, 1, 2)])
  expect_true(all(is.na(counts$town)))

  wide <- as.data.frame(result, group = "outcomes", wide = TRUE, select = list(town = "01000"))
  expect_identical(wide$replica, 0:49)
  expect_identical(wide$left, result$outcomes$left[, 3])
  expect_identical(data.frame(result), as.data.frame(result, "mean"))
  expect_error(as.data.frame(result, "means"), "means", class = "episim_input_error")
})

test_that("the summary prints, and holds its numbers", {
  outbreak <- run(sir, replicas = 100)
  expect_output(print(outbreak), "final_size")
  expect_output(print(summary(outbreak)), "final_size")
  expect_equal(summary(outbreak)$outcomes$final_size$mean, mean(outbreak$outcomes$final_size))
})

test_that("results are compared", {
  expect_identical(compare_results(result, run_towns())$verdict, "identical")
  expect_output(print(compare_results(result, run_towns(set = list(rate = 2)))), "different")
})

test_that("a plot goes to the device or to a file", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  svg <- plot(result, "I", title = "Three towns")
  expect_match(svg, "Three towns")
  expect_s3_class(grid::grid.get(grid::getNames()), "rastergrob")
  path <- tempfile(fileext = ".svg")
  plot(result, output = path)
  expect_match(readLines(path), "<svg", all = FALSE)
})

test_that("results and models survive a file, and saveRDS", {
  path <- tempfile()
  write_result(result, path)
  expect_identical(read_result(path)$outcomes, result$outcomes)
  saveRDS(list(model = towns_model, result = run_towns()), path)
  for (turn in 1:2) {
    stored <- readRDS(path)
    saveRDS(stored, path)
  }
  expect_identical(stored$result$outcomes, result$outcomes)
  expect_identical(as.data.frame(stored$result), as.data.frame(result))
  expect_identical(run(stored$model, replicas = 50)$outcomes, result$outcomes)
})
