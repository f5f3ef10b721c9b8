# R's side of r_designs.py: Rscript r_designs.R CASES.json ANSWERS.json
suppressMessages({library(lme4); library(splines)})
paths <- commandArgs(TRUE)
input <- jsonlite::read_json(paths[1], simplifyVector = TRUE, simplifyDataFrame = FALSE)

fingerprint <- function(x) sum(x * sin(seq_along(x)))
fingerprints <- function(X) lapply(seq_len(ncol(X)), function(k) fingerprint(X[, k]))
contrasts_named <- c(treatment = "contr.treatment", sum = "contr.sum", helmert = "contr.helmert", polynomial = "contr.poly")

answer <- function(case) {
  data <- as.data.frame(input$tables[[case$table + 1]], stringsAsFactors = TRUE)
  for (name in names(case$contrasts)) contrasts(data[[name]]) <- contrasts_named[[case$contrasts[[name]]]]
  frame <- model.frame(as.formula(case$population), data)
  X <- model.matrix(terms(frame), frame)
  new <- transform(data, x = 1.5 * x - 1, z = z + 0.7)  # partly beyond the fitted range
  new_X <- suppressWarnings(model.matrix(terms(frame), model.frame(terms(frame), new)))
  terms <- list()
  formula <- as.formula(case$formula)
  if (length(bars <- reformulas::findbars(formula))) {
    made <- reformulas::mkReTrms(bars, model.frame(reformulas::subbars(formula), data), reorder.terms = FALSE)
    terms <- lapply(seq_along(made$cnms), function(k) {
      labels <- made$cnms[[k]]
      group <- made$flist[[attr(made$flist, "assign")[k]]]
      Z <- t(rowsum(as.matrix(made$Ztlist[[k]]), rep(seq_along(labels), nlevels(group))))
      list(
        group = as.list(sort(all.vars(str2lang(names(made$cnms)[k])))), labels = as.list(labels),
        Z = fingerprints(Z), partition = fingerprint(match(group, group))
      )
    })
  }
  list(
    labels = as.list(colnames(X)), X = fingerprints(X), new_X = fingerprints(new_X),
    full_rank = qr(X)$rank == ncol(X), terms = terms
  )
}

versions <- paste0("R ", getRversion(), ", lme4 ", packageVersion("lme4"))
jsonlite::write_json(list(by = versions, answers = lapply(input$cases, answer)), paths[2], auto_unbox = TRUE, digits = I(12))
