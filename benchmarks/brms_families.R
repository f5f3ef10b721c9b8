# Fits brms to simulated data for the families, links and addition terms that no reference case covers, and writes
# the data and figures that tests/model/families/test_against_brms.py reads. From the repository's root:
#
#   Rscript benchmarks/brms_families.R
#
# It needs brms, cmdstanr and jsonlite. CmdStan runs the program and data that brms writes. Cases share no parameter,
# so several are fitted as one multivariate model, which saves most of the compiling.
suppressMessages(library(brms))
folder <- "tests/model/families/brms"

set.seed(20)
n <- 120
x <- rnorm(n)
mu <- exp(0.9 + 0.4 * x)
chance <- plogis(0.3 + 0.6 * x)
kept <- function() rbinom(n, 1, plogis(0.8 - 0.5 * x))
within <- function(draw, low, high) {
  y <- draw()
  while (any(out <- y < low | y > high)) y[out] <- draw()[out]
  y
}
d <- data.frame(x, n = sample(5:15, n, TRUE), w = runif(n, 0.2, 3), s = runif(n, 0.3, 1.2))
d$code <- sample(c("none", "none", "left", "right", "interval"), n, TRUE)
d$side <- sample(c("none", "none", "left", "right"), n, TRUE)
d$exg <- rnorm(n, 2 + 0.5 * x, 0.5) + rexp(n, 1)
d$invg <- rinv_gaussian(n, mu, 6)
d$invsq <- rinv_gaussian(n, (1 + 0.1 * x)^-0.5, 8)
d$expo <- rexp(n, 1 / mu)
d$weib <- rweibull(n, 1.8, mu)
d$prop <- rbeta(n, 8 * chance, 8 * (1 - chance))
d$bb <- rbinom(n, d$n, rbeta(n, 4 * chance, 4 * (1 - chance)))
d$nb <- rnbinom(n, mu = mu, size = 1.5)
d$zip <- kept() * rpois(n, mu)
d$hp <- kept() * within(function() rpois(n, mu), 1, Inf)
d$hnb <- kept() * within(function() rnbinom(n, mu = 2 * mu, size = 2), 1, Inf)
d$hln <- kept() * rlnorm(n, log(mu), 0.6)
d$hg <- kept() * rgamma(n, 3, 3 / mu)
d$kind <- sapply(x, function(x) sample(c("a", "b", "c"), 1, prob = exp(c(0, 0.5 * x, -0.3 - x))))
d$ord <- findInterval(0.8 * x + rnorm(n) * exp(-0.2 * x), c(-0.8, 0.1, 1)) + 1
d$ordc <- findInterval(0.8 * x + log(rexp(n)), c(-1.5, -0.3, 0.6)) + 1
d$yes <- rbinom(n, 1, chance)
d$succ <- rbinom(n, d$n, chance)
d$weighted <- rnorm(n, 1 + x)
d$wcount <- rpois(n, mu)
d$meta <- rnorm(n, 1 + x, d$s)
d$metat <- 1 + x + sqrt(d$s^2 + 0.6) * rt(n, 4)
d$cweib <- rweibull(n, 1.8, mu)
d$cend <- d$cweib + runif(n, 0.2, 2)
d$ccount <- rpois(n, mu)
d$tnorm <- within(function() rnorm(n, 1 + 0.6 * x), -0.5, 3)
d$tcount <- within(function() rpois(n, mu), 1, 7)
d$tlog <- within(function() rlnorm(n, log(mu), 0.6), 1.2, Inf)
d[] <- lapply(d, function(column) if (is.double(column)) signif(column, 5) else column)

case <- function(formula, family, link = NULL, ...) {
  list(formula = formula, family = family, link = link, own = list(...))
}
batches <- list(
  list(
    case("exg ~ x", "exgaussian", sigma = "normal(0, 2)", beta = "gamma(2, 1)"),
    case("invg ~ x", "inverse.gaussian", "log", shape = "gamma(2, 0.2)"),
    case("invsq ~ x", "inverse.gaussian", shape = "gamma(2, 0.2)"),
    case("expo ~ x", "exponential"),
    case(c("weib ~ x", "shape ~ x"), "weibull"),
    case(c("prop ~ x", "phi ~ x"), "beta"),
    case("bb | trials(n) ~ x", "beta_binomial", phi = "gamma(2, 0.2)"),
    case("nb ~ x", "negbinomial", shape = "gamma(2, 0.5)"),
    case(c("zip ~ x", "zi ~ x"), "zero_inflated_poisson")
  ),
  list(
    case("hp ~ x", "hurdle_poisson", hu = "beta(2, 2)"),
    case(c("hnb ~ x", "hu ~ x"), "hurdle_negbinomial", shape = "gamma(2, 0.5)"),
    case(c("hln ~ x", "hu ~ x"), "hurdle_lognormal", sigma = "normal(0, 2)"),
    case("hg ~ x", "hurdle_gamma", shape = "gamma(2, 0.5)", hu = "beta(2, 2)"),
    case("kind ~ x", "categorical"),
    case(c("ord ~ x", "disc ~ 0 + x"), "cumulative", "probit"),
    case("ordc ~ x", "cumulative", "cloglog"),
    case("yes ~ x", "bernoulli", "probit"),
    case("succ | trials(n) ~ x", "binomial", "cloglog")
  ),
  list(
    case("weighted | weights(w) ~ x", "gaussian", sigma = "normal(0, 2)"),
    case("wcount | weights(w) ~ x", "poisson"),
    case("meta | se(s) ~ x", "gaussian"),
    case("metat | se(s, sigma = TRUE) ~ x", "student", sigma = "normal(0, 2)", nu = "gamma(2, 0.1)"),
    case("cweib | cens(code, cend) ~ x", "weibull", shape = "gamma(2, 0.5)"),
    case("ccount | cens(side) ~ x", "poisson"),
    case("tnorm | trunc(lb = -0.5, ub = 3) ~ x", "gaussian", sigma = "gamma(4, 4)"),
    case("tcount | trunc(lb = 1, ub = 7) ~ x", "poisson"),
    case("tlog | trunc(lb = 1.2) ~ x", "lognormal", sigma = "gamma(4, 6)")
  )
)

response <- function(case) sub(" .*", "", case$formula[1])

# Every parameter gets a stated prior, so that the two programs' defaults play no part.
priors <- function(case) {
  dpars <- c(if (case$family == "categorical") c("mub", "muc") else "", sub(" .*", "", case$formula[-1]))
  prior <- function(text, class, dpar = "") c(list(prior = text, class = class), if (nzchar(dpar)) list(dpar = dpar))
  c(
    lapply(dpars, function(dpar) prior("normal(0, 1)", "b", dpar)),
    lapply(setdiff(dpars, "disc"), function(dpar) prior("normal(0, 2)", "Intercept", dpar)),
    unname(Map(prior, case$own, names(case$own)))
  )
}

as_brms <- function(case) {
  do.call(bf, c(lapply(case$formula, as.formula), list(family = brmsfamily(case$family, case$link))))
}

figures <- function(draws, case) {
  mark <- paste0("_", response(case), "(_|\\[|$)")
  names <- grep("^(Intercept|disc)_", grep(mark, variables(draws), value = TRUE), value = TRUE, invert = TRUE)
  rows <- posterior::summarise_draws(draws[, , names], "mean", "sd", "mcse_mean", "mcse_sd", "rhat")
  rows <- rows[rows$sd > 0, ]
  stopifnot(rows$rhat < 1.01)
  parameters <- lapply(seq_len(nrow(rows)), function(i) lapply(rows[i, 2:5], as.numeric))
  request <- list(formula = I(case$formula), family = sub(".", "_", case$family, fixed = TRUE), priors = priors(case))
  request$link <- case$link
  # Each formula has one slope, which the Stan program calls b[1].
  names(parameters) <- sub("^(b(_[a-z]+)?)\\[1\\]$", "\\1_x", sub(mark, "\\1", rows$variable))
  list(request = request, parameters = parameters)
}

cases <- list()
for (batch in batches) {
  stated <- lapply(batch, function(case) lapply(priors(case), function(p) do.call(set_prior, c(p, resp = response(case)))))
  model <- list(mvbf(flist = lapply(batch, as_brms), rescor = FALSE), d, prior = Reduce(`+`, unlist(stated, FALSE)))
  program <- cmdstanr::cmdstan_model(cmdstanr::write_stan_file(do.call(stancode, c(model, backend = "cmdstanr"))))
  start <- function() list(Intercept_invsq = 1, b_invsq = array(0, 1)) # the link 1/mu^2 needs a positive predictor
  fit <- program$sample(
    unclass(do.call(standata, model)),
    seed = 1, refresh = 0, init = start, iter_warmup = 1000, iter_sampling = 4000
  )
  stopifnot(sum(fit$diagnostic_summary()$num_divergent) == 0)
  cases <- c(cases, setNames(lapply(batch, figures, draws = fit$draws()), sapply(batch, response)))
}

dir.create(folder, showWarnings = FALSE, recursive = TRUE)
write.csv(d, file.path(folder, "data.csv"), row.names = FALSE, quote = FALSE)
by <- sprintf("brms %s, CmdStan %s, 4 x 4000 draws", packageVersion("brms"), cmdstanr::cmdstan_version())
jsonlite::write_json(list(by = by, cases = cases), file.path(folder, "figures.json"), auto_unbox = TRUE, digits = I(5), pretty = TRUE)
