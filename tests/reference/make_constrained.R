# Write constrained.json: analyses of data/*.csv with explanatory and given columns, by ade4 and
# vegan. Run from the repository's root:
#
#     Rscript tests/reference/make_constrained.R

FOLDER <- "tests/reference"
AXES <- 3
ROWS_KEPT <- 10
cases <- list()

read_data <- function(name) {
  read.csv(file.path(FOLDER, "data", name), row.names = "id", stringsAsFactors = TRUE)
}

on_axes <- function(x, rows = Inf) {
  x <- head(as.matrix(x), rows)
  list(index = I(rownames(x)), values = unname(x[, seq_len(min(AXES, ncol(x))), drop = FALSE]))
}

add <- function(peer, file, method, arguments, expected) {
  source <- paste(peer, packageVersion(sub("::.*", "", peer)))
  cases[[length(cases) + 1]] <<- list(
    source = source, data = file, method = method, arguments = arguments, expected = expected
  )
}

# ade4 -------------------------------------------------------------------------------------------

# Each of the four analyses of a `dudi`, on a factor or on several columns.
by_ade4 <- function(dudi, d, file, method, arguments, factor, columns) {
  record <- function(peer, role, names, found, own, fitted = NULL) {
    by_row <- \(x) on_axes(`rownames<-`(as.matrix(x), rownames(d)), ROWS_KEPT)
    expected <- list(
      eigenvalues = I(found$eig), total = sum(dudi$eig), columns = on_axes(found$co),
      rows = by_row(own)
    )
    if (!is.null(fitted)) expected$fitted <- by_row(fitted)
    add(peer, file, method, c(arguments, setNames(list(I(names)), role)), expected)
  }
  classes <- d[[factor]]
  found <- ade4::bca(dudi, classes, scannf = FALSE, nf = AXES)
  means <- as.matrix(found$li)[as.integer(classes), , drop = FALSE]
  record("ade4::bca", "explanatory", factor, found, found$ls, means)
  found <- ade4::wca(dudi, classes, scannf = FALSE, nf = AXES)
  record("ade4::wca", "given", factor, found, found$li)
  found <- ade4::pcaiv(dudi, d[columns], scannf = FALSE, nf = AXES)
  record("ade4::pcaiv", "explanatory", columns, found, found$ls, found$li)
  found <- ade4::pcaivortho(dudi, d[columns], scannf = FALSE, nf = AXES)
  record("ade4::pcaivortho", "given", columns, found, found$li)
}

# vegan ------------------------------------------------------------------------------------------

# `rda` divides by N − 1, which is ddof=1.
by_vegan <- function(d, file, method, arguments, explanatory, given = NULL) {
  Y <- d[arguments$active]
  condition <- if (length(given)) sprintf("Condition(%s)", paste(given, collapse = "+"))
  formula <- reformulate(c(explanatory, condition), "Y")
  counts <- method == "CA"
  found <- if (counts) vegan::cca(formula, d) else vegan::rda(formula, d, scale = arguments$scale)
  part <- if (length(explanatory)) found$CCA else found$CA
  lengths <- sqrt(part$eig * if (counts) 1 else nrow(d) - 1)
  scaled <- function(x, by) sweep(x, 2, by, "*")
  expected <- list(
    eigenvalues = I(unname(part$eig)), total = found$tot.chi, given = sum(found$pCCA$tot.chi),
    explained = sum(found$CCA$tot.chi), residual = found$CA$tot.chi,
    columns = on_axes(scaled(part$v, sqrt(part$eig))),
    rows = on_axes(scaled(if (length(explanatory)) part$wa else part$u, lengths), ROWS_KEPT)
  )
  if (length(explanatory)) {
    expected$fitted <- on_axes(scaled(part$u, lengths), ROWS_KEPT)
    numbers <- intersect(rownames(part$biplot), explanatory)
    if (length(numbers)) expected$explanatory <- on_axes(part$biplot[numbers, , drop = FALSE])
    # For `cca`, vegan adjusts by permutation and not by Ezekiel's formula.
    if (!counts) expected$adjusted_r2 <- vegan::RsquareAdj(found)$adj.r.squared
  }
  roles <- list(explanatory = I(as.character(explanatory)), given = I(as.character(given)))
  add(if (counts) "vegan::cca" else "vegan::rda", file, method, c(arguments, roles), expected)
}

# Cases ------------------------------------------------------------------------------------------

d <- read_data(file <- "penguins.csv")
measures <- c("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
w <- d$weight / sum(d$weight)
for (scale in c(TRUE, FALSE)) {
  dudi <- ade4::dudi.pca(d[measures], row.w = w, scale = scale, scannf = FALSE)
  arguments <- list(active = measures, scale = scale, weights = "weight")
  by_ade4(dudi, d, file, "PCA", arguments, "species", c("island", "sex", "year"))
  arguments <- list(active = measures, scale = scale, ddof = 1)
  by_vegan(d, file, "PCA", arguments, c("species", "year"))
  by_vegan(d, file, "PCA", arguments, c("species", "year"), c("sex", "count"))
  by_vegan(d, file, "PCA", arguments, NULL, c("sex", "count"))
}

mixed <- c(measures, "sex", "island")
dudi <- ade4::dudi.hillsmith(d[mixed], row.w = w, scannf = FALSE)
arguments <- list(active = mixed, weights = "weight")
by_ade4(dudi, d, file, "FAMD", arguments, "species", c("species", "year", "count"))
dudi <- ade4::dudi.mix(d[mixed], scannf = FALSE)
by_ade4(dudi, d, file, "FAMD", list(active = mixed), "species", c("species", "year", "count"))

groups <- list(bill = measures[1:2], body = measures[3:4])
tables <- lapply(groups, \(own) ade4::dudi.pca(d[own], row.w = w, scannf = FALSE))
found <- ade4::mfa(ade4::ktab.list.dudi(tables), scannf = FALSE)
dudi <- ade4::as.dudi(found$tab, found$cw, found$lw, FALSE, 2, quote(mfa()), "mfa")
arguments <- list(groups = groups, weights = "weight")
by_ade4(dudi, d, file, "MFA", arguments, "species", c("island", "sex", "year"))

d <- read_data(file <- "anes96.csv")
questions <- c("self_placement", "clinton_placement", "dole_placement")
dudi <- ade4::dudi.acm(d[questions], row.w = d$weight, scannf = FALSE)
arguments <- list(active = questions, weights = "weight")
by_ade4(dudi, d, file, "MCA", arguments, "party", c("education", "age", "tv_news"))

# The counts by time of day serve as measurements, and those at dusk as classes too.
d <- read_data(file <- "wildlife_strikes.csv")
phases <- c("taxi", "take_off_run", "climb", "descent", "approach", "landing_roll")
arguments <- list(active = phases)
by_vegan(d, file, "CA", arguments, c("dawn", "day", "night"))
by_vegan(d, file, "CA", arguments, c("dawn", "night"), c("day", "dusk"))
by_vegan(d, file, "CA", arguments, NULL, c("day", "dusk"))
d$dusk <- factor(d$dusk)
arguments <- list(active = phases, categorical = I("dusk"))
dudi <- ade4::dudi.coa(d[phases], scannf = FALSE)
by_ade4(dudi, d, file, "CA", arguments, "dusk", c("dusk", "dawn", "day"))

lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(12))
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), file.path(FOLDER, "constrained.json"))
