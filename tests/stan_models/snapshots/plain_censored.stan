data {
  int J_1;  // the number of levels of grouping factor 1
  int N;  // the number of rows
  array[N] int level_1;  // each row's level of grouping factor 1
  matrix[N, 2] X_mu;  // the design of mu, centred: an intercept is that at the means
  int N_observed;  // the number of observed rows
  array[N_observed] int rows_observed;  // and which they are
  int N_censored_above;  // the number of censored above rows
  array[N_censored_above] int rows_censored_above;  // and which they are
  int N_censored_within;  // the number of censored within rows
  array[N_censored_within] int rows_censored_within;  // and which they are
  vector[N] y;  // the response
  vector[N] censored_from;
  vector[N] censored_to;
  vector[N] truncated_from;
}
parameters {
  vector[2] b_mu;  // the coefficients of mu
  vector<lower=0>[1] sd_1;  // the sds of the effects of grouping factor 1
  real<lower=0> shape;  // shape of the weibull family
  vector[J_1] z_1_1;  // standardised effects of grouping factor 1
}
transformed parameters {
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;  // effect 1 of grouping factor 1
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | 3, 0.33211, 2.5);
  target += normal_lupdf(b_mu[2] | 0, 2.82558);
  target += student_t_lupdf(sd_1 | 3, 0, 2.5);
  target += lognormal_lupdf(shape | 1.14885, 3);
  target += std_normal_lupdf(z_1_1);
  // likelihood
  vector[N] eta_mu = X_mu * b_mu + r_1_1[level_1];
  target += shape .* (log(y[rows_observed]) - eta_mu[rows_observed] + lgamma(1 + exp(-log(shape)))) + (-exp(shape .* (log(y[rows_observed]) - eta_mu[rows_observed] + lgamma(1 + exp(-log(shape))))));
  target += N_observed * (log(shape));
  target += ((-exp(shape .* (log(censored_from[rows_censored_above]) - eta_mu[rows_censored_above] + lgamma(1 + exp(-log(shape)))))));
  for (n in rows_censored_within) target += log_diff_exp(log1m_exp((-exp(shape .* (log(censored_to[n]) - eta_mu[n] + lgamma(1 + exp(-log(shape))))))), log1m_exp((-exp(shape .* (log(censored_from[n]) - eta_mu[n] + lgamma(1 + exp(-log(shape))))))));
  target += -((-exp(shape .* (log(truncated_from) - eta_mu + lgamma(1 + exp(-log(shape)))))));
}
