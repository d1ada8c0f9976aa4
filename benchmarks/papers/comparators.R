# Usage: Rscript comparators.R PACKAGE MOST_BASES
# Reads x and then a line of y for each replicate. Writes a line for each replicate: the number of
# basis functions, then the fitted values.

smoothers <- list(
  wavethresh = function(x, y, most) {
    full <- wavethresh::wd(y, filter.number = 8, family = "DaubLeAsymm")
    levels <- 5:(wavethresh::nlevelsWT(full) - 1)
    kept <- wavethresh::threshold(full, levels, type = "soft", policy = "sure", by.level = TRUE)
    c(1 + sum(kept$D != 0), wavethresh::wr(kept))
  },
  earth = function(x, y, most) {
    # With the default thresh or minspan the forward pass often stalls after a few terms.
    fit <- earth::earth(x, y, nk = most, penalty = 3, thresh = 0, minspan = 1)
    c(length(fit$selected.terms), fitted(fit))
  },
  polspline = function(x, y, most) {
    fit <- polspline::polymars(y, x, maxsize = most, gcv = 2.5)
    c(fit$model.size, fitted(fit))
  }
)

arguments <- commandArgs(trailingOnly = TRUE)
if (!requireNamespace(arguments[1], quietly = TRUE)) quit(status = 3)
rows <- unname(as.matrix(read.table(file("stdin"))))
smooth <- function(y) smoothers[[arguments[1]]](rows[1, ], y, as.integer(arguments[2]))
write.table(t(apply(rows[-1, , drop = FALSE], 1, smooth)), row.names = FALSE, col.names = FALSE)
