# R's values as the text and the arrays that the library reads, and the library's as R's.

# Calls `entry` with 0, 1, 2 ... until it gives NULL, and makes a row of each answer.
collect_rows <- function(entry, columns) {
  rows <- list()
  while (!is.null(row <- entry(length(rows)))) {
    rows[[length(rows) + 1]] <- row
  }
  cells <- matrix(as.character(unlist(rows)), ncol = length(columns), byrow = TRUE)
  stats::setNames(as.data.frame(cells), columns)
}

one_text <- function(x, what) {
  if (!is.character(x) || length(x) != 1 || is.na(x)) refuse(what, " must be one string")
  enc2utf8(x)
}

numbers <- function(x, what) {
  if (!is.numeric(x) && !is.logical(x)) refuse(what, " must be numbers, not ", class(x)[1])
  as.double(x)
}

# A missing value stays NA.
as_text <- function(x, what) {
  if (inherits(x, "Date")) {
    format(x, "%Y-%m-%d")
  } else if (inherits(x, "POSIXt")) {
    sub(" 00:00:00$", "", format(x, "%Y-%m-%d %H:%M:%S"))
  } else if (is.character(x) || is.factor(x)) {
    enc2utf8(as.character(x))
  } else if (is.numeric(x) || is.logical(x)) {
    .Call(C_numbers_as_text, as.double(x))
  } else {
    refuse(what, " must hold numbers, text or dates, not ", class(x)[1])
  }
}

complete_text <- function(x, what) {
  if (length(x) == 0) refuse(what, " is empty")
  if (anyNA(x)) refuse(what, " has a missing value")
  as_text(x, what)
}

need_names <- function(x, what) {
  if (length(x) > 0 && (is.null(names(x)) || !all(nzchar(names(x))))) {
    refuse("everything in ", what, " needs a name")
  }
  repeated <- anyDuplicated(names(x))
  if (repeated) refuse("'", names(x)[repeated], "' is given twice in ", what)
}

csv_quote <- function(text) {
  ifelse(is.na(text), "", paste0("\"", gsub("\"", "\"\"", text, fixed = TRUE), "\""))
}

csv_cells <- function(column, what) {
  if (!is.null(dim(column)) && length(column) != NROW(column)) refuse(what, " holds a matrix")
  text <- as_text(column, what)
  is_label <- is.character(column) || is.factor(column)
  if (is_label) csv_quote(text) else replace(text, is.na(text), "NA")
}

# A data frame, a matrix or a list of columns. Row names that are labels become the first column.
as_csv <- function(table, what) {
  if (is.table(table) || length(dim(table)) > 2) table <- as.data.frame.table(table)
  if (is.matrix(table)) table <- as.data.frame(table)
  if (!is.list(table) || length(table) == 0) refuse(what, " must be a data frame with columns")
  if (length(unique(lengths(table))) > 1) refuse("the columns of ", what, " differ in length")
  if (is.null(names(table))) refuse("the columns of ", what, " need names")
  labels <- attr(table, "row.names")
  columns <- as.list(table)
  if (is.character(labels) && all(vapply(columns, is.numeric, NA))) {
    columns <- c(list(labels), columns)
  }
  cells <- Map(csv_cells, columns, sprintf("the column '%s' of %s", names(columns), what))
  header <- paste(csv_quote(enc2utf8(names(columns))), collapse = ",")
  paste0(c(header, do.call(paste, c(unname(cells), sep = ","))), "\n", collapse = "")
}

# Takes an entry of a model whose `file` is a data frame. Gives `keep` the data frame, with a name
# for it, and returns the entry that reads the file of that name.
table_entry <- function(entry, what, keep) {
  frame <- entry[["file"]]
  entry$file <- paste0("(", what, ")")
  keep(entry$file, frame)
  is_time <- vapply(frame, inherits, NA, c("Date", "POSIXt"))
  if (!any(is_time)) is_time <- names(frame) == "time"
  is_time <- is_time & !names(frame) %in% names(entry[["where"]])
  if (sum(is_time) == 1 && !any(c("time", "column") %in% names(entry))) {
    entry$time <- names(frame)[is_time]
  }
  entry
}

# A tree of lists whose leaves are text.
yaml_tree <- function(x, what, keep) {
  if (is.data.frame(x)) x <- list(file = x)
  if (is.list(x) && is.data.frame(x[["file"]])) x <- table_entry(x, what, keep)
  if (length(x) == 0) {
    return(stats::setNames(list(), character()))
  }
  if (length(dim(x)) > 1) x <- stats::setNames(asplit(x, 1)[seq_len(nrow(x))], rownames(x))
  if (!is.null(names(x))) need_names(x, what)
  if (is.list(x)) {
    keys <- if (is.null(names(x))) seq_along(x) else names(x)
    return(Map(yaml_tree, x, paste0(what, ".", keys), list(keep)))
  }
  yaml_leaves(x, what)
}

yaml_leaves <- function(x, what) {
  if (is.language(x)) {
    return(deparse1(x, width.cutoff = 500, control = "digits17"))
  }
  text <- if (is.logical(x)) tolower(x) else as_text(x, what)
  text[is.na(text)] <- "NA"
  is_one <- length(x) == 1 && is.null(names(x)) && is.null(dim(x))
  if (is_one) text else stats::setNames(as.list(text), names(x))
}

# JSON is YAML too, and episim reads a number in quotes as a number.
as_yaml <- function(x, what, keep, pretty = FALSE) {
  as.character(jsonlite::toJSON(yaml_tree(x, what, keep), auto_unbox = TRUE, pretty = pretty))
}

# In the library the last dimension runs fastest, and in R the first.
row_major <- function(x) {
  as.double(if (length(dim(x)) > 1) aperm(unclass(x)) else x)
}

as_dates <- function(days) {
  days[is.na(days)] <- NA
  is_whole <- all(days == round(days), na.rm = TRUE)
  if (is_whole) .Date(days) else .POSIXct(round(days * 86400, 3), "UTC")
}

axis_labels <- function(axis) {
  if (is.null(axis$numbers)) {
    axis$labels
  } else if (is.nan(axis$day_zero)) {
    as.character(axis$numbers)
  } else {
    format(as_dates(axis$day_zero + axis$numbers))
  }
}

labelled_array <- function(values, axes) {
  labels <- stats::setNames(lapply(axes, axis_labels), vapply(axes, `[[`, "", "name"))
  if (length(axes) < 2) {
    return(stats::setNames(values, unlist(labels, use.names = FALSE)))
  }
  aperm(array(values, rev(vapply(axes, `[[`, 0, "size")), rev(labels)))
}

as_column <- function(column) {
  values <- as.double(column$values)
  switch(column$kind,
    labels = structure(as.integer(values) + 1L, levels = column$labels, class = "factor"),
    dates = as_dates(values),
    integers = if (all(abs(values) < 2^31, na.rm = TRUE)) as.integer(values) else values,
    values
  )
}

printable <- function(text) structure(text, class = "episim_text")

print.episim_text <- function(x, ...) {
  cat(x)
  invisible(x)
}
