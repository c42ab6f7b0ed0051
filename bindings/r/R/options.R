# Arguments as the options of a command. The library knows the options, so the package names only
# those whose values need more than being turned into text.

command_options <- function(command = "run") {
  command <- one_text(command, "`command`")
  collect_rows(
    function(index) .Call(C_command_option, command, index), c("name", "kind", "default", "help")
  )
}

takes_file <- function(command, name) {
  known <- command_options(command)
  chartr("-", "_", name) %in% known$name[known$kind == "file"]
}

# What stands in for a file: a result, or the text of a table.
as_file <- function(x, name) {
  if (inherits(x, "episim_result")) {
    x
  } else if (is.character(x) && is.null(dim(x))) {
    paste0(enc2utf8(x), collapse = "\n")
  } else {
    as_csv(x, paste0("'", name, "'"))
  }
}

add_file <- function(options, name, content) {
  if (is.character(content)) {
    .Call(C_options_file, options, enc2utf8(name), content)
  } else {
    .Call(C_options_result, options, enc2utf8(name), result_handle(content))
  }
}

add_array <- function(options, name, value) {
  if (is.null(dim(value))) value <- array(value, length(value), list(names(value)))
  sizes <- dim(value)
  labels <- lapply(seq_along(sizes), function(i) {
    if (!is.null(dimnames(value)[[i]])) enc2utf8(dimnames(value)[[i]])
  })
  dimensions <- lapply(seq_along(sizes), function(i) {
    dimension <- names(dimnames(value))[i]
    if (length(dimension) == 1 && nzchar(dimension)) enc2utf8(dimension)
  })
  .Call(C_options_array, options, name, row_major(value), sizes, dimensions, labels)
}

# coef(fit)["beta"] is a number, although it has a name.
is_single <- function(value, name) {
  is.atomic(value) && length(value) == 1 && is.null(dim(value)) && all(names(value) == name)
}

add_setting <- function(options, name, value) {
  what <- paste0("set$", name)
  if (is_single(value, name) || length(value) == 0) {
    text <- complete_text(value, what)
  } else if (is.language(value)) {
    text <- yaml_leaves(value, what)
  } else if (is.numeric(value) || is.logical(value)) {
    # The library would take NA among labels to mean that the stratum is left out.
    if (anyNA(value)) refuse(what, " has a missing value")
    return(add_array(options, name, value))
  } else {
    text <- as_yaml(value, what, function(file, x) add_file(options, file, as_file(x, file)))
  }
  .Call(C_options_add, options, "set", paste0(name, "=", text))
}

# A sweep runs every combination, so the rows of a data frame must be just those.
grid_axes <- function(frame) {
  axes <- lapply(frame, unique)
  if (prod(lengths(axes)) != nrow(unique(frame))) {
    refuse("the rows of `sweep` are not a full grid", hint = "give them as `samples`")
  }
  axes
}

option_texts <- function(name, value) {
  what <- paste0("`", name, "`")
  joined <- function(x) paste(complete_text(x, what), collapse = ",")
  if (isTRUE(value) || isFALSE(value)) {
    tolower(value)
  } else if (is.list(value)) {
    need_names(value, what)
    sprintf("%s=%s", enc2utf8(as.character(names(value))), vapply(value, joined, ""))
  } else {
    joined(value)
  }
}

add_option <- function(options, command, name, value) {
  if (name == "set") {
    need_names(value, "`set`")
    for (key in names(value)) add_setting(options, enc2utf8(key), value[[key]])
    return()
  }
  if (name == "tables") {
    files <- model_files(value)
    for (file in names(files)) add_file(options, file, files[[file]])
    return()
  }
  if (name == "sweep" && is.data.frame(value)) value <- grid_axes(value)
  if (name %in% c("sweep", "select") && !is.null(names(value))) value <- as.list(value)
  add_plain_option(options, command, name, value)
}

add_plain_option <- function(options, command, name, value) {
  is_data <- is.list(value) || is.matrix(value)
  if (inherits(value, "episim_result") || (is_data && takes_file(command, name))) {
    file <- paste0("(", name, ")")
    add_file(options, file, as_file(value, name))
    value <- file
  } else if (is.character(value)) {
    value <- path.expand(value)
  }
  for (text in option_texts(name, value)) .Call(C_options_add, options, name, text)
}

# A NULL leaves an option at its default.
make_options <- function(command, arguments = list()) {
  arguments <- Filter(Negate(is.null), arguments)
  need_names(arguments, "the options")
  options <- .Call(C_options_create, command)
  for (name in names(arguments)) add_option(options, command, name, arguments[[name]])
  options
}
