library(testthat)
library(episim)

test_check("episim")
