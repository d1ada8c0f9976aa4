# Usage: Rscript trends.R segmented FAMILY MOST_BREAKS   (columns x, y, w; prints each deviance)
#        Rscript trends.R qgam|cobs LEVEL TRAINING_ROWS  (columns x, y; prints size, predictions)
# Rows come on standard input. The first number printed is the CPU seconds of the fitting.
arguments <- commandArgs(trailingOnly = TRUE)
package <- arguments[1]
suppressMessages(library(package, character.only = TRUE))
rows <- read.csv(file("stdin"))

timed <- function(call) {
  run <- function() {
    set.seed(1)
    seconds <- system.time(capture.output(result <- suppressWarnings(call())))
    list(seconds = seconds[["user.self"]] + seconds[["sys.self"]], result = result)
  }
  first <- run()  # which also pays for loading and compiling R's code
  if (first$seconds > 3) first else run()
}

if (package == "segmented") {
  found <- timed(function() {
    line <- if (arguments[2] == "binomial") {
      glm(y / w ~ x, binomial, rows, weights = w)
    } else {
      lm(y ~ x, rows, weights = w)
    }
    sapply(seq_len(as.integer(arguments[3])), function(breaks) {
      tryCatch(deviance(segmented(line, npsi = breaks)), error = function(e) NaN)
    })
  })
  numbers <- found$result
} else {
  level <- as.numeric(arguments[2])
  training <- rows[seq_len(as.integer(arguments[3])), ]
  if (package == "qgam") {
    found <- timed(function() qgam(y ~ s(x, k = 20), data = training, qu = level))
    numbers <- c(sum(found$result$edf), predict(found$result, rows))
  } else {
    found <- timed(function() cobs(training$x, training$y, tau = level, nknots = 20))
    places <- pmin(pmax(rows$x, min(training$x)), max(training$x))
    curve <- predict(found$result, unique(places))
    numbers <- c(length(found$result$coef), approx(curve[, 1], curve[, 2], places)$y)
  }
}
cat(sprintf("%.12g", c(found$seconds, numbers)), sep = "\n")
