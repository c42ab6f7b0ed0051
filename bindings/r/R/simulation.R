# Simulations that the user advances. Their states are on the device, so a simulation is changed in
# place, and all its copies in R are the same simulation.

simulation <- function(model, ...) {
  handle <- model_handle(model)
  options <- make_options("run", list(...))
  opened <- listen(function(hear) .Call(C_simulation_open, handle, options, hear))
  rows <- collect_rows(function(index) .Call(C_simulation_list, opened, index), c("name", "kind"))
  is_state <- stats::setNames(rows$kind == "state", rows$name)
  structure(
    new.env(parent = emptyenv()),
    handle = opened, is_state = is_state, class = "episim_simulation"
  )
}

simulation_handle <- function(x) {
  need_class(x, "simulation", "simulation()")
  if (!.Call(C_handle_is_open, attr(x, "handle"))) {
    refuse(
      "a simulation cannot be saved, or sent to another process",
      hint = "make a new one, and move the states with export_states() and import_states()"
    )
  }
  attr(x, "handle")
}

clock <- function(simulation) .Call(C_simulation_clock, simulation_handle(simulation))

time.episim_simulation <- function(x, ...) clock(x)$time

names.episim_simulation <- function(x) names(attr(x, "is_state"))

.DollarNames.episim_simulation <- function(x, pattern = "") { # nolint: object_name_linter.
  grep(pattern, names(x), value = TRUE)
}

print.episim_simulation <- function(x, ...) {
  now <- clock(x)
  cat(sprintf("A simulation of %.0f replicas, at t = %s\n", now$replicas, format(now$time)))
  writeLines(strwrap(paste("Quantities:", toString(names(x))), exdent = 2))
  invisible(x)
}

model_time <- function(simulation, time) {
  if (length(time) != 1 || is.na(time)) refuse("`time` must be one number or date")
  if (is.numeric(time)) {
    return(as.double(time))
  }
  now <- clock(simulation)
  if (is.nan(now$day_zero)) refuse("`time` must be a number, because the model has no dates")
  moment <- tryCatch(
    as.POSIXct(as_text(time, "`time`"), tz = "UTC"),
    error = function(error) refuse("`time` must be one number or date")
  )
  (as.double(moment) / 86400 - now$day_zero) / now$unit_days
}

advance <- function(simulation, time, progress = interactive()) {
  handle <- simulation_handle(simulation)
  until <- model_time(simulation, time)
  # The library refuses to go to a time that it has already recorded. There is nothing to do then.
  is_there <- until == clock(simulation)$time
  tryCatch(
    listen(function(hear) .Call(C_simulation_advance, handle, until, hear), progress),
    episim_input_error = function(error) if (!is_there) stop(error)
  )
  invisible(simulation)
}

restart <- function(simulation) {
  .Call(C_simulation_restart, simulation_handle(simulation))
  invisible(simulation)
}

# The first argument has a dot so that R does not take a parameter called `s` for it.
set_parameters <- function(.simulation, ...) {
  handle <- simulation_handle(.simulation)
  values <- list(...)
  need_names(values, "set_parameters()")
  for (name in names(values)) {
    value <- values[[name]]
    if (is.numeric(value) && is.null(names(value)) && is.null(dim(value))) {
      .Call(C_simulation_set, handle, enc2utf8(name), as.double(value))
    } else {
      .Call(C_simulation_change, handle, make_options("run", list(set = values[name])))
    }
  }
  invisible(.simulation)
}

`[[.episim_simulation` <- function(x, name) {
  name <- one_text(name, "the name of a quantity")
  found <- .Call(C_simulation_read, simulation_handle(x), name, isTRUE(attr(x, "is_state")[name]))
  replicas <- list(name = "replica", size = clock(x)$replicas)
  labelled_array(found[[1]], c(list(replicas), as.list(found[[2]])))
}

`$.episim_simulation` <- function(x, name) x[[name]]

# The positions in `value` of each of the labels along one dimension of `like`.
label_order <- function(value, like, axis, name) {
  wanted <- dimnames(like)[[axis]]
  given <- dimnames(value)[[axis]]
  if (is.null(wanted) || is.null(given)) {
    return(TRUE)
  }
  absent <- setdiff(wanted, given)
  if (length(absent) > 0) refuse("the new values of '", name, "' have no label '", absent[1], "'")
  match(wanted, given)
}

# Gives `value` the layout of the array `like`. Dimensions and strata are joined by their names.
conform <- function(value, like, name) {
  if (length(value) == 1 || !is.array(like)) {
    return(if (length(value) == 1) rep(value, length(like)) else value)
  }
  dimensions <- names(dimnames(like))
  if (setequal(names(dimnames(value)), dimensions)) value <- aperm(value, dimensions)
  if (!identical(as.integer(dim(value)), dim(like))) {
    sizes <- paste(dim(like), dimensions, collapse = " x ")
    refuse("the new values of '", name, "' must be one number, or an array of ", sizes)
  }
  positions <- lapply(seq_along(dimensions), label_order, value = value, like = like, name = name)
  do.call(`[`, c(list(value), positions, drop = FALSE))
}

`[[<-.episim_simulation` <- function(x, name, value) {
  name <- one_text(name, "the name of a quantity")
  if (!isTRUE(attr(x, "is_state")[name])) {
    refuse("'", name, "' is not a compartment or a variable", hint = "see set_parameters()")
  }
  numbers(value, paste0("the new values of '", name, "'"))
  .Call(C_simulation_write, simulation_handle(x), name, row_major(conform(value, x[[name]], name)))
  x
}

`$<-.episim_simulation` <- function(x, name, value) { # nolint: object_name_linter.
  x[[name]] <- value
  x
}

copy_replicas <- function(simulation, sources) {
  count <- clock(simulation)$replicas
  sources <- numbers(sources, "`sources`")
  if (anyNA(sources) || any(sources < 1 | sources > count | sources != round(sources))) {
    refuse("`sources` must be whole numbers from 1 to ", as_text(count))
  }
  if (length(sources) == 1) sources <- rep(sources, count)
  .Call(C_simulation_copy, simulation_handle(simulation), sources)
  invisible(simulation)
}

export_states <- function(simulation) .Call(C_simulation_export, simulation_handle(simulation))

import_states <- function(simulation, states) {
  if (!is.raw(states)) refuse("`states` must be what export_states() gave")
  .Call(C_simulation_import, simulation_handle(simulation), states)
  invisible(simulation)
}
