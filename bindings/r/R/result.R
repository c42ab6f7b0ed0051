# Results. A result is an environment with an entry for each group, which is read when first used.

read_group <- function(handle, path, paths = .Call(C_result_list, handle)) {
  if (path %in% paths) {
    found <- .Call(C_result_read, handle, path)
    return(labelled_array(found[[1]], found[[2]]))
  }
  inside <- substring(paths[startsWith(paths, paste0(path, "/"))], nchar(path) + 2)
  members <- unique(sub("/.*", "", inside))
  Map(function(name) read_group(handle, paste0(path, "/", name), paths), members)
}

# The promise must not hold the handle itself, or saveRDS() would store the values twice.
promise_group <- function(result, group) {
  force(group)
  if (group == "line_list") { # which is stored as codes
    delayedAssign(group, as.data.frame(result, group), assign.env = result)
  } else {
    delayedAssign(group, read_group(result_handle(result), group), assign.env = result)
  }
}

new_result <- function(handle) {
  groups <- unique(sub("/.*", "", .Call(C_result_list, handle)))
  result <- new.env(parent = emptyenv())
  attributes(result) <- list(handle = handle, groups = groups, class = "episim_result")
  for (group in groups) promise_group(result, group)
  lockEnvironment(result, bindings = TRUE)
  result
}

result_handle <- function(x) {
  need_class(x, "result", "run(), fit(), particle_filter() or read_result()")
  attr(x, "handle")
}

names.episim_result <- function(x) attr(x, "groups")

read_result <- function(path) {
  new_result(.Call(C_result_open, path.expand(one_text(path, "`path`"))))
}

write_result <- function(result, path) {
  .Call(C_result_save, result_handle(result), path.expand(one_text(path, "`path`")))
  invisible(result)
}

# R calls these two through result.c, when it serialises a result.
handle_to_bytes <- function(handle) {
  path <- tempfile(fileext = ".h5")
  on.exit(unlink(path))
  .Call(C_result_save, handle, path)
  readBin(path, "raw", file.size(path))
}

# An open file stays readable without its name.
handle_from_bytes <- function(bytes) {
  path <- tempfile(fileext = ".h5")
  on.exit(unlink(path))
  writeBin(bytes, path)
  .Call(C_result_open, path)
}

result_attribute <- function(result, name) {
  .Call(C_result_attribute, result_handle(result), one_text(name, "`name`"))
}

describe <- function(result, command, arguments = list()) {
  handle <- result_handle(result)
  options <- make_options(command, arguments)
  listen(function(hear) .Call(C_result_describe, handle, options, hear))
}

print.episim_result <- function(x, ...) {
  cat(describe(x, "show"))
  writeLines(c("", strwrap(paste("Groups:", toString(names(x))), exdent = 2)))
  invisible(x)
}

# A list of numbers that prints as the command's text. `report` gives that text, or JSON.
new_summary <- function(report) {
  parsed <- jsonlite::parse_json(report(json = TRUE), simplifyVector = TRUE)
  structure(parsed, text = report(json = FALSE), class = "episim_summary")
}

summary.episim_result <- function(object, ...) {
  new_summary(function(json) describe(object, "show", list(json = json)))
}

compare_results <- function(result, other, tolerance = NULL) {
  if (!is.null(tolerance) && !isTRUE(numbers(tolerance, "`tolerance`") > 0)) {
    refuse("`tolerance` must be one positive number")
  }
  new_summary(function(json) {
    .Call(C_result_compare, result_handle(result), result_handle(other), c(tolerance, 0)[1], json)
  })
}

print.episim_summary <- function(x, ...) {
  cat(attr(x, "text"))
  invisible(x)
}

# The generic calls its second argument row.names, and data.frame() passes stringsAsFactors.
# nolint start: object_name_linter.
as.data.frame.episim_result <- function(x, row.names = NULL, optional = FALSE, ...,
                                        group = row.names, stringsAsFactors = TRUE) {
  # nolint end
  handle <- result_handle(x)
  options <- make_options("export", list(group = group, ...))
  columns <- listen(function(hear) .Call(C_result_table, handle, options, hear))
  list2DF(stats::setNames(lapply(columns, as_column), vapply(columns, `[[`, "", "name")))
}

plot.episim_result <- function(x, y = NULL, ..., var = y, width = NULL, output = NULL) {
  pixels_per_inch <- 96
  if (is.null(width) && is.null(output)) {
    width <- min(max(round(grDevices::dev.size()[1] * pixels_per_inch), 480), 1600)
  }
  svg <- describe(x, "plot", list(var = var, width = width, ...))
  if (is.null(output)) {
    # Two dots for each of the picture's pixels keep text sharp on paper and on dense screens.
    image <- rsvg::rsvg_nativeraster(charToRaw(svg), width = 2 * width)
    grid::grid.newpage()
    grid::grid.raster(image)
  } else if (grepl("\\.svg$", one_text(output, "`output`"), ignore.case = TRUE)) {
    writeBin(charToRaw(svg), output)
  } else {
    refuse("`output` must end in .svg", hint = "for other formats, call png() or pdf() first")
  }
  invisible(svg)
}

# One number for each element, named like the columns of a posterior: "reported[young]".
flatten <- function(values, name) {
  labels <- if (is.array(values)) dimnames(values) else list(names(values))
  strata <- do.call(paste, c(unname(rev(expand.grid(rev(labels)))), sep = ","))
  stats::setNames(row_major(values), if (length(strata)) sprintf("%s[%s]", name, strata) else name)
}

posterior_frame <- function(result, group = "posterior") {
  if (!"posterior" %in% names(result)) {
    refuse("this result has no posterior", hint = "fit() gives one, unless you ask for a maximum")
  }
  as.data.frame(result, group)
}

coef.episim_result <- function(object, ...) {
  if (!"estimate" %in% names(object)) {
    return(colMeans(posterior_frame(object)[-(1:2)]))
  }
  unlist(unname(Map(flatten, object$estimate, names(object$estimate))))
}

logLik.episim_result <- function(object, ...) {
  found <- object$likelihood
  if (length(found$log_likelihood) != 1) {
    refuse(
      "this result has no single likelihood",
      hint = "use particle_filter() or fit(maximum = TRUE); in a study, read $likelihood"
    )
  }
  structure(
    unname(found$log_likelihood),
    df = NA_integer_, nobs = sum(!is.na(unlist(object$observed_data))), class = "logLik"
  )
}

as_draws.episim_result <- function(x, group = "posterior", ...) { # nolint: object_name_linter.
  frame <- posterior_frame(x, group)
  position <- list(.chain = frame[[1]] + 1L, .iteration = frame[[2]] + 1L)
  posterior::as_draws_df(list2DF(c(frame[-(1:2)], position)))
}
