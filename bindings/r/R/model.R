# Models, and the commands that take one. A model keeps all that it was made from, so that it can
# open its handle again after it has been saved, or sent to another process.

new_model <- function(path, text, files) {
  x <- structure(
    list(path = path, text = text, files = files, kept = new.env(parent = emptyenv())),
    class = "episim_model"
  )
  x$text <- .Call(C_model_text, model_handle(x))
  x
}

model_handle <- function(x) {
  need_class(x, "model", "model()")
  if (!.Call(C_handle_is_open, x$kept$handle)) {
    data <- make_options(NULL)
    for (name in names(x$files)) add_file(data, name, x$files[[name]])
    assign("handle", .Call(C_model_open, x$path, x$text, data), envir = x$kept)
  }
  x$kept$handle
}

model_files <- function(tables) {
  if (!is.list(tables) || is.data.frame(tables)) {
    refuse("`tables` must be a list", hint = "write tables = list(\"cases.csv\" = frame)")
  }
  need_names(tables, "`tables`")
  Map(as_file, tables, names(tables))
}

# The tables of a model are found from its folder, wherever setwd() goes later.
full_path <- function(path) {
  path <- path.expand(path)
  enc2utf8(if (startsWith(path, "/")) path else file.path(getwd(), path))
}

model <- function(x, tables = list()) {
  files <- model_files(tables)
  if (is.list(x) && !is.object(x)) {
    text <- as_yaml(x, "model", function(name, frame) files[[name]] <<- as_file(frame, name), TRUE)
  } else if (!is.character(x) || length(x) == 0 || anyNA(x)) {
    refuse("a model is the path of a file, YAML text or a list, not ", class(x)[1])
  } else if (length(x) > 1 || grepl("\n|^\\s*[{]", x)) {
    text <- paste(enc2utf8(x), collapse = "\n")
  } else {
    return(new_model(full_path(x), NULL, files))
  }
  new_model(full_path("model"), text, files)
}

example_models <- function() {
  collect_rows(function(index) .Call(C_example, index), c("name", "description"))
}

example_model <- function(name, tables = list()) {
  name <- one_text(name, "`name`")
  found <- collect_rows(function(index) .Call(C_example_file, name, index), c("file", "text"))
  files <- stats::setNames(as.list(found$text[-1]), found$file[-1])
  files[names(tables)] <- model_files(tables)
  new_model(found$file[1], found$text[1], files)
}

check_model <- function(model, ...) {
  handle <- model_handle(model)
  options <- make_options("check", list(...))
  printable(listen(function(hear) .Call(C_model_describe, handle, options, hear)))
}

print.episim_model <- function(x, ...) {
  print(check_model(x))
  invisible(x)
}

as.character.episim_model <- function(x, ...) x$text

perform <- function(command, model, arguments, progress, quiet) {
  handle <- model_handle(model)
  options <- make_options(command, arguments)
  new_result(listen(function(hear) .Call(C_model_perform, handle, options, hear), progress, quiet))
}

run <- function(model, ..., progress = interactive(), quiet = FALSE) {
  perform("run", model, list(...), progress, quiet)
}

fit <- function(model, ..., progress = interactive(), quiet = FALSE) {
  perform("fit", model, list(...), progress, quiet)
}

particle_filter <- function(model, ..., progress = interactive(), quiet = FALSE) {
  perform("filter", model, list(...), progress, quiet)
}

devices <- function() printable(.Call(C_devices))
