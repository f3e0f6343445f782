# Writes values.json, which test_against_r.py reads. From the repository's root:
#   Rscript tests/regression/reference/generate.R
packages <- c("sandwich", "clubSandwich", "lmtest", "car", "emmeans")
for (package in packages) suppressMessages(library(package, character.only = TRUE))

read_data <- function(name) read.csv(sprintf("data/%s.csv", name), na.strings = c("", "NA"))
grunfeld <- read_data("grunfeld")
penguins <- read_data("penguins")
ibm <- grunfeld[grunfeld$firm == "IBM", ]
# Clusters of 1 to 20 rows.
unbalanced <- grunfeld[grunfeld$year - 1935 < 2 * match(grunfeld$firm, unique(grunfeld$firm)) - 1, ]
ibm$w <- 100 / ibm$value
unbalanced$w <- 100 / unbalanced$value
penguins$w <- 40 / penguins$bill_length_mm

# The unweighted regression of sqrt(w) y on sqrt(w) X. clubSandwich's weighted CR2 and lmtest's
# weighted tests have other definitions, so those are taken from this fit.
whiten <- function(fit) {
  root <- sqrt(if (is.null(weights(fit))) 1 else weights(fit))
  lm(y ~ 0 + X, list(y = root * model.response(model.frame(fit)), X = root * model.matrix(fit)))
}
to_rows <- function(table) unname(as.matrix(table))
summarize_test <- function(test) unname(c(test$statistic, test$parameter, test$p.value))

describe_series <- function(fit) {
  new <- data.frame(value = c(300, 900), capital = c(50, 240))
  whitened <- whiten(fit)
  root <- sqrt(if (is.null(weights(fit))) 1 else weights(fit))
  hac <- function(lag) NeweyWest(fit, lag = lag, prewhite = FALSE, adjust = TRUE)
  regressors <- as.data.frame(model.matrix(fit))
  powers <- root * cbind(fitted(fit)^2, fitted(fit)^3)
  augmented <- lm(y ~ 0 + X + powers, c(whitened$model, list(powers = powers)))
  reset <- anova(whitened, augmented)
  robust_reset <- waldtest(augmented, "powers", vcov = vcovHC(augmented, "HC3"))
  list(
    table = to_rows(cbind(coef(summary(fit)), confint(fit, level = 0.9))),
    statistics = with(summary(fit), c(
      sigma, r.squared, adj.r.squared, fstatistic[[1]], logLik(fit), AIC(fit), BIC(fit),
      sum(rstandard(fit, type = "predictive")^2)
    )),
    residuals = unname(residuals(fit)),
    influence = to_rows(cbind(
      hatvalues(fit), rstudent(fit), cooks.distance(fit), rstandard(fit), dffits(fit)
    )),
    dfbetas = to_rows(dfbetas(fit)),
    vif = unname(vif(fit)),
    mean_interval = to_rows(predict(fit, new, interval = "confidence")),
    forecast_interval = to_rows(predict(fit, new, interval = "prediction", weights = c(0.5, 2))),
    hc = lapply(c(HC0 = "HC0", HC1 = "HC1", HC2 = "HC2", HC3 = "HC3"), \(t) to_rows(vcovHC(fit, t))),
    hac = lapply(c("0" = 0, "2" = 2, "7" = 7), \(lag) to_rows(hac(lag))),
    breusch_pagan = summarize_test(bptest(whitened, ~ value + capital, data = regressors)),
    white = summarize_test(
      bptest(whitened, ~ value * capital + I(value^2) + I(capital^2), data = regressors)
    ),
    breusch_godfrey = lapply(c(1, 3), \(lag) summarize_test(bgtest(whitened, order = lag))),
    durbin_watson = unname(dwtest(whitened)$statistic),
    reset = if (is.null(weights(fit))) summarize_test(resettest(fit)) else
      c(reset$F[2], reset$Df[2], reset$Res.Df[2], reset$`Pr(>F)`[2]),
    robust_reset = c(robust_reset$F[2], robust_reset$`Pr(>F)`[2])
  )
}

describe_panel <- function(fit, cluster) {
  whitened <- whiten(fit)
  cr2 <- vcovCR(whitened, cluster, type = "CR2")
  slopes <- tail(seq_along(coef(fit)), 2)
  R <- diag(length(coef(fit)))[slopes, ]
  tests <- coef_test(whitened, cr2, test = "Satterthwaite")[slopes, ]
  joint <- Wald_test(whitened, R, cr2, test = "HTZ")
  contrast <- linear_contrast(whitened, cr2, t(c(1, 6)) %*% R)
  list(
    cr1_se = unname(sqrt(diag(vcovCL(fit, cluster, type = "HC1")))),
    cr2_se = unname(sqrt(diag(as.matrix(cr2)))),
    cr2_df = tests$df_Satt,
    cr2_p = tests$p_Satt,
    cr2_joint = c(joint$Fstat, joint$df_denom, joint$p_val),
    cr2_contrast = with(contrast, c(Est, SE, CI_L, CI_U))
  )
}

describe_factorial <- function(formula, weighted) {
  data <- na.omit(penguins[c(all.vars(formula), "w")])
  if (!weighted) data$w <- 1
  environment(formula) <- environment()
  fit <- lm(formula, data, weights = w)
  sum_coding <- lapply(fit$xlevels, \(levels) "contr.sum")
  pairs <- contrast(suppressMessages(emmeans(fit, "species", data = data)), "revpairwise")
  methods <- c(tukey = "tukey", bonferroni = "bonferroni", holm = "holm", scheffe = "scheffe")
  columns <- c("estimate", "SE", "t.ratio", "p.value", "lower.CL", "upper.CL")
  anova_columns <- c("Df", "Sum Sq", "F value", "Pr(>F)")
  list(
    type_2 = to_rows(Anova(fit, type = 2)[anova_columns]),
    type_3 = to_rows(
      Anova(lm(formula, data, weights = w, contrasts = sum_coding), type = 3)[-1, anova_columns]
    ),
    pairs = lapply(methods, \(m) to_rows(summary(pairs, adjust = m, infer = TRUE)[columns]))
  )
}

describe_lack_of_fit <- function(weighted) {
  data <- na.omit(penguins[c("body_mass_g", "flipper_length_mm", "sex", "w")])
  if (!weighted) data$w <- 1
  table <- anova(
    lm(body_mass_g ~ flipper_length_mm + sex, data, weights = w),
    lm(body_mass_g ~ factor(paste(flipper_length_mm, sex)), data, weights = w)
  )
  c(table$F[2], table$Df[2], table$Res.Df[2], table$`Pr(>F)`[2])
}

both <- function(describe) list(unweighted = describe(FALSE), weighted = describe(TRUE))
fit_lm <- function(formula, data, weighted) {
  environment(formula) <- environment()
  if (weighted) lm(formula, data, weights = w) else lm(formula, data)
}
by_formula <- function(formulas, describe) {
  sapply(formulas, \(text) both(\(weighted) describe(as.formula(text), weighted)), simplify = FALSE)
}

values <- list(
  source = c(R.version.string, paste(packages, sapply(packages, \(p) format(packageVersion(p))))),
  series = both(\(weighted) describe_series(fit_lm(invest ~ value + capital, ibm, weighted))),
  panel = by_formula(
    c("invest ~ value + capital", "invest ~ 0 + firm + value + capital"),
    \(formula, weighted) describe_panel(fit_lm(formula, unbalanced, weighted), unbalanced$firm)
  ),
  factorial = by_formula(
    c(
      "body_mass_g ~ species * sex",
      "body_mass_g ~ species * log(flipper_length_mm) + island",
      "body_mass_g ~ species * sex * bill_depth_mm"
    ),
    describe_factorial
  ),
  lack_of_fit = both(describe_lack_of_fit)
)
json <- jsonlite::toJSON(values, digits = I(12), na = "null", pretty = 1)
writeLines(json, "tests/regression/reference/values.json")
