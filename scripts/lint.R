# Lints the R files that are named as arguments, for lint.sh.
options(lintr.linter_file = normalizePath("bindings/r/.lintr"))
found <- unlist(lapply(commandArgs(trailingOnly = TRUE), lintr::lint), recursive = FALSE)
for (one in found) print(one)
quit(status = length(found) > 0)
