# Errors, warnings, notes and progress, as R's conditions.

# R says for itself whether something is an error or a warning.
without_label <- function(text) {
  trimws(sub("^episim: ", "", sub(": (error|warning|note): ", ": ", text)))
}

signal_error <- function(parts) {
  kind <- if (parts$status == 2) "episim_input_error" else "episim_run_error"
  parts$message <- without_label(parts$message)
  stop(structure(parts, class = c(kind, "episim_error", "error", "condition")))
}

refuse <- function(..., hint = NULL) {
  reason <- paste0(...)
  message <- paste(c(reason, hint), collapse = "\n  hint: ")
  signal_error(list(message = message, status = 2L, reason = reason, hint = hint))
}

need_class <- function(x, kind, makers) {
  if (!inherits(x, paste0("episim_", kind))) {
    refuse("expected a ", kind, ", not ", class(x)[1], hint = paste("make one with", makers))
  }
}

signal_note <- function(note) {
  text <- without_label(note)
  if (grepl(": warning: ", note, fixed = TRUE)) {
    warning(warningCondition(text, class = "episim_warning"))
  } else {
    note <- simpleMessage(paste0(text, "\n"))
    message(structure(note, class = c("episim_message", class(note))))
  }
}

# Calls `work` with a function that hears the library's news. The bar waits for a second, so that a
# loop of short runs prints nothing.
listen <- function(work, progress = FALSE, quiet = FALSE) {
  started <- Sys.time()
  bar <- NULL
  end_bar <- function() {
    if (!is.null(bar)) close(bar)
    bar <<- NULL
  }
  on.exit(end_bar())
  work(function(done, note) {
    if (quiet) {
      return()
    }
    if (!is.null(note)) {
      end_bar()
      signal_note(note)
    } else if (is.function(progress)) {
      progress(done)
    } else if (isTRUE(progress) && difftime(Sys.time(), started, units = "secs") > 1) {
      if (is.null(bar)) bar <<- utils::txtProgressBar(style = 3, file = stderr())
      utils::setTxtProgressBar(bar, done)
    }
  })
}
