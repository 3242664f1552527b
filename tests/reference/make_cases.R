# Write data/*.csv and cases/*.json from the example tables. Run from the repository's root:
#
#     Rscript tests/reference/make_cases.R

suppressPackageStartupMessages({
  library(FactoMineR)
  library(ca)
  library(missMDA)
})

FOLDER <- "tests/reference"
ROWS_KEPT <- 20
ROW_TABLES <- "^(rows|partial_rows|imputed)\\."
# R needs level names that are unique across variables: variable, SEPARATOR, level.
SEPARATOR <- "__"
MISSING <- "(missing)"

# Files ------------------------------------------------------------------------------------------

read_table <- function(folder, name, ...) {
  read.csv(file.path(folder, name), na.strings = "", check.names = FALSE, ...)
}

example <- function(name) read_table("src/factormap/datasets", paste0(name, ".csv"))

write_data <- function(d, name) {
  write.csv(d, file.path(FOLDER, "data", name), na = "", quote = FALSE, row.names = FALSE)
}

# Draw n rows, identified by their row number in the example, and give them random weights.
draw <- function(d, n) {
  d <- d[sort(sample(nrow(d), n)), ]
  weight <- runif(n, 0.3, 3)
  cbind(id = rownames(d), d, count = sample(4, n, TRUE), weight = round(weight / mean(weight), 4))
}

with_gaps <- function(d, columns, share = 0.08) {
  for (column in columns) d[sample(nrow(d), share * nrow(d)), column] <- NA
  d
}

json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, na = "null", digits = I(12))

json_labels <- function(names) {
  lapply(strsplit(names, SEPARATOR, fixed = TRUE), \(x) replace(x, x == MISSING, NA))
}

json_table <- function(x, name) {
  x <- as.matrix(x)
  if (grepl(ROW_TABLES, name)) x <- head(x, ROWS_KEPT)
  stopifnot(length(x) > 0, is.finite(x))
  columns <- sub("^Dim[. ]*", "dim", colnames(x))
  labels <- list(index = json_labels(rownames(x)), columns = json_labels(columns))
  sprintf('  "%s":%s', name, json(c(labels, list(values = unname(x)))))
}

# A case's table as the peers take it: the active columns, then the supplementary ones.
prepare <- function(data, o) {
  d <- data[if (is.null(o$groups)) c(o$active, o[["supplementary"]]) else unlist(o$groups)]
  for (column in o$categorical) {
    x <- d[[column]]
    if (!identical(o$missing, "iterative")) x[is.na(x)] <- MISSING
    levels <- sort(unique(x), method = "radix")
    d[[column]] <- factor(x, levels, paste0(column, SEPARATOR, levels))
  }
  d
}

# Run the peers on one case. They go through `run`, which records each call as it was made.
solve_case <- function(data, method, o) {
  scope <- new.env()
  scope$d <- prepare(data, o)
  scope$w <- if (!is.null(o$weights)) data[!rownames(data) %in% o$supplementary_rows, o$weights]
  calls <- packages <- character()
  run <- function(name, call) {
    call <- eval(substitute(bquote(call)), parent.frame())
    call <- call[!vapply(call, is.null, TRUE)]
    calls <<- c(calls, paste(name, "<-", deparse1(call, width.cutoff = 500, control = "niceNames")))
    packages <<- union(packages, environmentName(environment(eval(call[[1]]))))
    scope[[name]] <- eval(call, scope)
  }
  tables <- PEERS[[method]](scope$d, o, run)
  versions <- paste(packages, vapply(packages, getNamespaceVersion, ""), collapse = ", ")
  list(source = paste0(versions, ": ", paste(calls, collapse = "; ")), tables = tables)
}

case <- function(name, file, ..., n_components = 5) {
  data <- read_table(file.path(FOLDER, "data"), file, row.names = "id")
  method <- sub("_.*", "", name)
  o <- list(..., n_components = n_components)
  if (method == "mfa") {
    o$active <- unlist(without(o$groups, o$supplementary_groups), use.names = FALSE)
  }
  used <- c(o[["active"]], o[["supplementary"]], unlist(o$groups))
  o$categorical <- intersect(used, names(Filter(is.character, data)))
  result <- solve_case(data, method, o)

  # These options are arrays even when they hold one name.
  arrays <- grepl("^(active|categorical|supplementary)", names(o))
  o[arrays] <- lapply(o[arrays], I)
  if (method == "mfa") o$groups <- lapply(o$groups, I)
  header <- list(case = name, source = result$source, data = file, method = method, options = o)
  tables <- Filter(Negate(is.null), result$tables)
  writeLines(c(
    "{",
    sprintf(' "%s":%s,', names(header), vapply(header, json, "")),
    ' "expected":{',
    paste(Map(json_table, tables, names(tables)), collapse = ",\n"),
    " }",
    "}"
  ), file.path(FOLDER, "cases", paste0(name, ".json")))
}

# Tables -----------------------------------------------------------------------------------------

numbered <- function(n, prefix = "dim") paste0(prefix, seq_len(n))

labelled <- function(x, rows, columns = numbered(ncol(x))) `dimnames<-`(x, list(rows, columns))

spectrum <- function(eigenvalue, total = sum(eigenvalue)) {
  eigenvalue <- eigenvalue[eigenvalue > 1e-12 * eigenvalue[1]]
  table <- cbind(eigenvalue, share = eigenvalue / total)
  labelled(table, numbered(nrow(table)), colnames(table))
}

prefixed <- function(prefix, tables) {
  tables <- Filter(Negate(is.null), tables)
  setNames(tables, sprintf("%s.%s", prefix, names(tables)))
}

# Whichever tables FactoMineR gives for a cloud of points.
cloud <- function(name, x) {
  prefixed(name, list(
    coordinates = x[["coord"]],
    correlations = x[["cor"]],
    contributions = if (!is.null(x[["contrib"]])) x[["contrib"]] / 100,
    cos2 = x[["cos2"]],
    v_test = x[["v.test"]]
  ))
}

row_clouds <- function(res) {
  c(
    list(eigenvalues = spectrum(res$eig[, 1])),
    cloud("rows", res[["ind"]]),
    cloud("supplementary_rows", res$ind.sup)
  )
}

without <- function(tables, names) tables[setdiff(names(tables), names)]

# Arguments that are NULL are left out of a call.
positions <- function(wanted, names) if (length(wanted)) match(wanted, names)
extra_rows <- function(d, o) positions(o$supplementary_rows, rownames(d))
extra_numbers <- function(d, o) positions(setdiff(o[["supplementary"]], o$categorical), names(d))
extra_factors <- function(d, o) positions(intersect(o[["supplementary"]], o$categorical), names(d))
row_weights <- function(o) if (!is.null(o$weights)) quote(w)

predicted <- function(d, o, run) {
  rows <- extra_rows(d, o)
  if (is.null(rows)) return(NULL)
  new <- run("new", predict(res, d[.(rows), .(match(o$active, names(d)))]))
  lapply(cloud("predicted_rows", new), labelled, o$supplementary_rows)
}

# missMDA's indicator columns, in the order of the factors' levels.
indicators <- function(x, d) labelled(as.matrix(x), rownames(d), unlist(lapply(d, levels), use.names = FALSE))

# Peers ------------------------------------------------------------------------------------------

pca <- function(d, o, run) {
  k <- o$n_components
  if (identical(o$missing, "iterative")) {
    imp <- run("imp", imputePCA(d, ncp = .(k), scale = .(o$scale), threshold = 0, maxiter = 2000))
    res <- run("res", PCA(imp$completeObs, scale.unit = .(o$scale), ncp = .(k), graph = FALSE))
    return(c(list(imputed.values = imp$completeObs), row_clouds(res)[1:2]))
  }
  res <- run("res", PCA(
    d, scale.unit = .(o$scale), ncp = .(k), ind.sup = .(extra_rows(d, o)),
    quanti.sup = .(extra_numbers(d, o)), quali.sup = .(extra_factors(d, o)),
    row.w = .(row_weights(o)), col.w = .(unname(unlist(o$column_weights[o$active]))), graph = FALSE
  ))
  c(
    row_clouds(res),
    cloud("variables", res$var),
    cloud("supplementary_variables", res$quanti.sup),
    cloud("supplementary_categories", res$quali.sup),
    list(supplementary_variables.eta2 = res$quali.sup$eta2),
    predicted(d, o, run),
    if (!is.null(o$rotation)) c(rotated("varimax", TRUE, run), rotated("varimax_raw", FALSE, run))
  )
}

rotated <- function(name, normalize, run) {
  res <- run(name, varimax(res$var$coord, normalize = .(normalize), eps = -1))
  variance <- colSums(res$loadings^2)
  order <- order(variance, decreasing = TRUE)
  factors <- numbered(length(order), "factor")
  prefixed(name, list(
    loadings = labelled(res$loadings[, order], rownames(res$loadings), factors),
    rotation = labelled(res$rotmat[, order], numbered(length(order)), factors),
    variance = labelled(t(variance[order]), "variance", factors)
  ))
}

mca <- function(d, o, run) {
  k <- o$n_components
  if (o$variant == "joint") return(joint_mca(d, k, run))
  if (identical(o$missing, "iterative")) {
    imp <- run("imp", imputeMCA(d, ncp = .(k), threshold = 1e-26, maxiter = 2000))
    res <- run("res", MCA(d, tab.disj = imp$tab.disj, ncp = .(k), graph = FALSE))
    return(c(
      list(imputed.indicator = indicators(imp$tab.disj, d)),
      row_clouds(res)[1:2],
      list(categories.coordinates = res$var$coord)
    ))
  }
  levels <- unlist(lapply(d[o$active], levels))
  excluded <- c(
    vapply(o$excluded_categories, paste, "", collapse = SEPARATOR),
    if (identical(o$missing, "passive")) levels[endsWith(levels, MISSING)]
  )
  res <- run("res", MCA(
    d, ncp = .(k), ind.sup = .(extra_rows(d, o)), quanti.sup = .(extra_numbers(d, o)),
    quali.sup = .(extra_factors(d, o)), excl = .(sort(positions(excluded, levels))),
    row.w = .(row_weights(o)), method = .(if (o$variant == "burt") "Burt"), graph = FALSE
  ))
  tables <- c(
    row_clouds(res),
    cloud("categories", res$var),
    list(supplementary_variables.correlations = res$quanti.sup$coord),
    cloud("supplementary_categories", res$quali.sup),
    list(supplementary_variables.eta2 = res$quali.sup$eta2),
    cloud("excluded_categories", res$excl)
  )
  # With excluded categories, FactoMineR's eta2 omits them and its `predict` is wrong.
  if (length(excluded)) return(tables)
  tables <- c(tables, list(variables.eta2 = res$var$eta2))
  # Its Burt v-tests are shrunk by the root of the eigenvalue.
  if (o$variant == "burt") return(tables[!endsWith(names(tables), "v_test")])
  c(tables, predicted(d, o, run), if (is.null(o$weights)) adjusted_mca(d, o, res$var$coord, run))
}

adjusted_mca <- function(d, o, categories, run) {
  rows <- if (!is.null(o$supplementary_rows)) call("-", extra_rows(d, o)) else TRUE
  adj <- run("adj", mjca(d[.(rows), .(seq_along(o$active))], lambda = "adjusted", nd = NA))
  axes <- seq_len(min(o$n_components, length(adj$sv)))
  # Turn ca's axes the way FactoMineR's point, so that a case has one sign per axis.
  signs <- sign(colSums(adj$colpcoord[, axes] * categories[, axes]))
  coordinates <- sweep(adj$colpcoord[, axes], 2, signs, "*")
  list(
    benzecri = spectrum(adj$sv^2),
    greenacre = spectrum(adj$sv^2, adj$inertia.t),
    adjusted_categories.coordinates = labelled(coordinates, rownames(categories))
  )
}

joint_mca <- function(d, k, run) {
  res <- run("res", mjca(d, lambda = "JCA", nd = .(k), maxit = 5000, epsilon = 1e-11))
  eigenvalues <- res$sv[1:k]^2
  diagonal <- sum(diag(res$subinertia))
  explained <- (sum(eigenvalues) - diagonal) / (sum(res$subinertia) - diagonal)
  list(
    eigenvalues = spectrum(eigenvalues)[, "eigenvalue", drop = FALSE],
    categories.coordinates = labelled(res$colpcoord[, 1:k], unlist(lapply(d, levels), use.names = FALSE)),
    joint = labelled(matrix(explained), "explained_share", "value")
  )
}

correspondence <- function(d, o, run) {
  k <- o$n_components
  if (!is.null(o$subset_columns)) {
    res <- run("res", ca(as.matrix(d), subsetcol = .(match(o$subset_columns, names(d)))))
    # The ca package stores standard coordinates, masses and distances.
    side <- function(name, standard, masses, distances, labels) {
      standard <- labelled(standard[, 1:k], labels)
      principal <- sweep(standard, 2, res$sv[1:k], "*")
      prefixed(name, list(
        coordinates = principal,
        contributions = masses * standard^2,
        cos2 = (principal / distances)^2
      ))
    }
    return(c(
      list(eigenvalues = spectrum(res$sv^2)),
      side("rows", res$rowcoord, res$rowmass, res$rowdist, res$rownames),
      side("columns", res$colcoord, res$colmass, res$coldist, res$colnames)
    ))
  }
  res <- run("res", CA(
    d, ncp = .(k), row.sup = .(extra_rows(d, o)), col.sup = .(extra_numbers(d, o)), graph = FALSE
  ))
  c(
    list(eigenvalues = spectrum(res$eig[, 1])),
    cloud("rows", res[["row"]]),
    cloud("columns", res[["col"]]),
    cloud("supplementary_rows", res$row.sup),
    cloud("supplementary_columns", res$col.sup),
    predicted(d, o, run)
  )
}

famd <- function(d, o, run) {
  k <- o$n_components
  # FAMD's `eig` stops at the kept axes; the singular values of its table do not.
  clouds <- \(res) replace(row_clouds(res), "eigenvalues", list(spectrum(res$svd$vs^2)))
  if (identical(o$missing, "iterative")) {
    imp <- run("imp", imputeFAMD(d, ncp = .(k), threshold = 0, maxiter = 500))
    res <- run("res", FAMD(d, tab.disj = imp$tab.disj, ncp = .(k), graph = FALSE))
    numbers <- setdiff(o$active, o$categorical)
    return(c(
      list(
        imputed.values = imp$completeObs[numbers],
        imputed.indicator = indicators(imp$tab.disj[, -seq_along(numbers)], d)
      ),
      clouds(res)[1:2]
    ))
  }
  res <- run("res", FAMD(
    d, ncp = .(k), ind.sup = .(extra_rows(d, o)),
    sup.var = .(positions(o[["supplementary"]], names(d))), row.w = .(row_weights(o)), graph = FALSE
  ))
  # For a categorical variable, the coordinate in the relationship square is eta2.
  eta2 <- function(x) {
    factors <- intersect(rownames(x), o$categorical)
    if (length(factors)) x[factors, , drop = FALSE]
  }
  numbers <- \(name, x) cloud(name, c(x, list(cor = x$coord)))
  tables <- c(
    clouds(res),
    numbers("variables", res[["quanti.var"]]),
    cloud("categories", res[["quali.var"]]),
    list(variables.eta2 = eta2(res$var[["coord"]])),
    numbers("supplementary_variables", res$quanti.sup),
    cloud("supplementary_categories", res$quali.sup),
    list(supplementary_variables.eta2 = eta2(res$var$coord.sup)),
    predicted(d, o, run)
  )
  # With supplementary rows, FactoMineR gives NA for the categories' cos2.
  without(tables, if (!is.null(o$supplementary_rows)) "categories.cos2")
}

mfa <- function(d, o, run) {
  groups <- names(o$groups)
  active <- setdiff(groups, o$supplementary_groups)
  types <- unlist(o$group_types[groups])
  codes <- c(scaled = "s", centered = "c", categorical = "n", mixed = "m", frequency = "f")
  res <- run("res", MFA(
    d, group = .(unname(lengths(o$groups))), type = .(unname(codes[types])), name.group = .(groups),
    ncp = .(o$n_components), num.group.sup = .(positions(o$supplementary_groups, groups)),
    ind.sup = .(extra_rows(d, o)), row.w = .(row_weights(o)), graph = FALSE
  ))
  # Partial points come in runs: each point as seen by each active group.
  partial <- function(name, x) {
    if (is.null(x)) return(NULL)
    points <- split.data.frame(x$coord.partiel, rep(factor(active, active), nrow(x[["coord"]])))
    prefixed(name, lapply(points, labelled, rownames(x[["coord"]])))
  }
  axes <- function(x, groups) {
    x <- labelled(x, sub("^Dim(\\d+)\\.(.*)", paste0("\\2", SEPARATOR, "dim\\1"), rownames(x)))
    x[sub(paste0(SEPARATOR, ".*"), "", rownames(x)) %in% groups, ]
  }
  first <- vapply(res$separate.analyses, \(x) x$eig[1, 1], 0)
  tables <- c(
    row_clouds(res),
    list(rows.within_inertia = res$ind$within.inertia / 100),
    cloud("variables", res[["quanti.var"]]),
    cloud("supplementary_variables", res$quanti.var.sup),
    cloud("categories", res[["quali.var"]]),
    cloud("supplementary_categories", res$quali.var.sup),
    cloud("columns", res[["freq"]]),
    cloud("groups", c(res$group, list(cor = res$group$correlation))),
    cloud("supplementary_groups", list(coord = res$group$coord.sup, cos2 = res$group$cos2.sup)),
    list(
      groups.lg = res$group$Lg,
      groups.rv = res$group$RV,
      groups.first_eigenvalue = labelled(matrix(first), groups, "eigenvalue"),
      inertia_ratio = labelled(t(res$inertia.ratio), "inertia_ratio"),
      partial_axes.correlations = axes(res$partial.axes[["cor"]], groups),
      partial_axes.contributions = axes(res$partial.axes$contrib / 100, active)
    ),
    partial("partial_rows", res[["ind"]]),
    partial("supplementary_partial_rows", res$ind.sup),
    partial("partial_categories", res[["quali.var"]]),
    partial("supplementary_partial_categories", res$quali.var.sup),
    predicted(d, o, run)
  )
  # FactoMineR overstates the cos2 of a mixed group that has more axes than are kept.
  without(tables, if ("mixed" %in% types) "groups.cos2")
}

PEERS <- list(pca = pca, mca = mca, ca = correspondence, famd = famd, mfa = mfa)

# Cases ------------------------------------------------------------------------------------------

MEASURES <- c("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
TRAITS <- c("species", "island", "sex")
PLACEMENTS <- c("self_placement", "clinton_placement", "dole_placement")
QUESTIONS <- c(PLACEMENTS, "party", "education")

set.seed(1)
penguins <- draw(na.omit(example("penguins")), 200)
write_data(penguins, "penguins.csv")
write_data(with_gaps(penguins, c(MEASURES, TRAITS)), "penguins_gaps.csv")
BIRDS <- penguins$id[c(2, 50, 120, 200)]

set.seed(2)
anes96 <- draw(example("anes96")[c(QUESTIONS, "vote", "income", "age", "tv_news")], 300)
write_data(anes96, "anes96.csv")
write_data(with_gaps(anes96[c("id", QUESTIONS, "vote")], c(QUESTIONS, "vote")), "anes96_gaps.csv")
VOTERS <- anes96$id[c(3, 10, 150, 300)]

case("pca_penguins", "penguins.csv",
  active = MEASURES, supplementary = c("year", TRAITS), supplementary_rows = BIRDS,
  scale = TRUE, n_components = 4
)
case("pca_penguins_unscaled", "penguins.csv",
  active = MEASURES, supplementary = c("year", TRAITS), supplementary_rows = BIRDS,
  scale = FALSE, n_components = 4
)
case("pca_penguins_weights", "penguins.csv",
  active = MEASURES, supplementary = c("year", TRAITS), supplementary_rows = BIRDS,
  weights = "weight", column_weights = as.list(setNames(c(2, 1, 0.5, 1.5), MEASURES)),
  scale = TRUE, n_components = 4
)
case("pca_penguins_missing_mean", "penguins_gaps.csv",
  active = MEASURES, missing = "mean", scale = TRUE, n_components = 4
)

case("mca_anes96", "anes96.csv",
  active = QUESTIONS, supplementary = c("age", "tv_news", "vote", "income"),
  supplementary_rows = VOTERS, variant = "indicator"
)
case("mca_anes96_weights", "anes96.csv",
  active = QUESTIONS, supplementary = c("age", "vote"), weights = "count", variant = "indicator"
)
case("mca_anes96_specific", "anes96_gaps.csv",
  active = QUESTIONS, supplementary = "vote", supplementary_rows = VOTERS, missing = "passive",
  excluded_categories = list(c("party", "Independent"), c("education", "Grades 1-8")),
  variant = "indicator"
)
case("mca_anes96_missing_category", "anes96_gaps.csv",
  active = QUESTIONS, supplementary = "vote", missing = "category", variant = "indicator"
)

case("mca_anes96_burt", "anes96.csv", active = QUESTIONS, supplementary = "vote", variant = "burt")
case("mca_anes96_joint", "anes96.csv", active = QUESTIONS, variant = "joint", n_components = 2)
case("mca_anes96_impute", "anes96_gaps.csv",
  active = QUESTIONS, missing = "iterative", variant = "indicator", n_components = 2
)
case("pca_penguins_impute", "penguins_gaps.csv",
  active = MEASURES, missing = "iterative", scale = TRUE, n_components = 2
)

case("famd_penguins_supplementary", "penguins.csv",
  active = c(MEASURES, "species", "sex"), supplementary = "year", supplementary_rows = BIRDS
)
case("famd_penguins_weights", "penguins.csv",
  active = c(MEASURES, "species", "sex"), supplementary = "island", weights = "count"
)
case("famd_penguins_impute", "penguins_gaps.csv",
  active = c(MEASURES, TRAITS), missing = "iterative", n_components = 2
)

strikes <- example("wildlife_strikes")
names(strikes)[1] <- "id"
write_data(strikes, "wildlife_strikes.csv")
PHASES <- c("take_off_run", "climb", "descent", "approach", "landing_roll")
TIMES <- c("dawn", "day", "dusk", "night")

case("ca_strikes", "wildlife_strikes.csv",
  active = PHASES, supplementary = TIMES,
  supplementary_rows = grep("^Unknown", strikes$id, value = TRUE), n_components = 4
)
case("ca_strikes_subset", "wildlife_strikes.csv",
  active = PHASES, subset_columns = c("climb", "descent", "approach"), n_components = 3
)
# Without the approach, the two tables have different row margins. Each has three axes of its own,
# and FactoMineR would list a fourth made of rounding error.
case("mfa_strikes_frequency", "wildlife_strikes.csv", n_components = 3,
  groups = list(phase = setdiff(PHASES, "approach"), time = TIMES),
  group_types = list(phase = "frequency", time = "frequency")
)

set.seed(3)
images <- draw(example("breast_cancer"), 100)
write_data(images, "breast_cancer.csv")
FEATURES <- split(names(images), sub("_.*", "", names(images)))[c("mean", "error", "worst")]

case("pca_cancer_varimax", "breast_cancer.csv",
  active = FEATURES$mean, rotation = "varimax", scale = TRUE, n_components = 3
)
case("mfa_cancer", "breast_cancer.csv",
  groups = FEATURES, group_types = list(mean = "scaled", error = "centered", worst = "scaled"),
  supplementary_groups = "worst"
)
case("mfa_cancer_weights", "breast_cancer.csv",
  groups = FEATURES, group_types = list(mean = "scaled", error = "scaled", worst = "centered"),
  weights = "weight", supplementary_rows = images$id[c(3, 60)]
)
case("mfa_anes96_categorical", "anes96.csv",
  groups = list(
    placement = PLACEMENTS, identity = c("party", "education"),
    choice = "vote", profile = c("age", "tv_news")
  ),
  group_types = list(
    placement = "categorical", identity = "categorical", choice = "categorical", profile = "scaled"
  ),
  supplementary_groups = c("choice", "profile")
)
case("mfa_penguins_mixed", "penguins.csv",
  groups = list(
    bill = MEASURES[1:2], body = c(MEASURES[3:4], "sex"), origin = c("species", "island")
  ),
  group_types = list(bill = "scaled", body = "mixed", origin = "categorical")
)
