# Rscript fit.R MODE FOLDER: for the job in FOLDER, write brms's program and data, or fit it with rstanarm.
arguments <- commandArgs(TRUE)
at <- function(name) file.path(arguments[2], name)
job <- jsonlite::fromJSON(at("job.json"))
table <- read.csv(at("table.csv"))
suppressMessages(library(arguments[1], character.only = TRUE))
began <- Sys.time()

if (arguments[1] == "brms") {
  formula <- do.call(bf, lapply(job$formula, as.formula))
  family <- brmsfamily(job$family, link = job$link)
  writeLines(stancode(formula, table, family), at("model.stan"))
  data <- standata(formula, table, family)
  # jsonlite would write a one-element array as a number.
  data <- lapply(unclass(data), function(x) if (is.null(dim(x)) && length(x) == 1) jsonlite::unbox(c(x)) else x)
  jsonlite::write_json(data, at("data.json"), digits = NA, null = "null", na = "null")
  writeLines(colnames(data$X), at("coefficients.txt"))
} else {
  formula <- as.formula(sub("^(\\w+) \\| trials\\((\\w+)\\)", "cbind(\\1, \\2 - \\1)", job$formula))
  family <- switch(job$family,
    gaussian = gaussian(), bernoulli = binomial(), binomial = binomial(), poisson = poisson(),
    negbinomial = neg_binomial_2(), gamma = Gamma(job$link)
  )
  fit <- stan_glmer(formula, table, family, seed = job$seed, cores = parallel::detectCores(), refresh = 0)
  draws <- as.matrix(fit)
  write.csv(draws[, !startsWith(colnames(draws), "b[")], at("draws.csv"), row.names = FALSE)
}
writeLines(format(as.numeric(Sys.time() - began, units = "secs")), at("seconds"))
