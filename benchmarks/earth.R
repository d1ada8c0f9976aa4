# Usage: Rscript earth.R TRAINING_ROWS IS_BINOMIAL
# Reads a table whose last column is y, and fits MARS of degree 2 to its first rows. Writes the
# numbers in the model (coefficients and distinct knots), the CPU time, and the other rows' predictions.

suppressMessages(library(earth))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.matrix(read.table(file("stdin")))
train <- seq_len(as.integer(arguments[1]))
x <- rows[, -ncol(rows), drop = FALSE]
glm <- if (as.logical(arguments[2])) list(family = binomial)
time <- system.time(fit <- earth(x[train, ], rows[train, ncol(rows)], degree = 2, glm = glm))
hinges <- abs(fit$dirs[fit$selected.terms, , drop = FALSE]) == 1
cuts <- fit$cuts[fit$selected.terms, , drop = FALSE]
knots <- nrow(unique(cbind(col(cuts)[hinges], cuts[hinges])))
predicted <- predict(fit, x[-train, ], type = "response")
cat(length(fit$selected.terms) + knots, time[1] + time[2], format(predicted, digits = 15))
