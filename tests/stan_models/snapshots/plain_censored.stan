data {
  vector[3] prior_b_mu_1;
  vector[2] prior_b_mu_2;
  vector[2] prior_shape;
  vector[3] prior_sd_1_1;
  int J_1;  // levels of grouping factor 1
  int N;  // rows
  array[N] int level_1;
  matrix[N, 2] X_mu;  // centred, so an intercept is that at the columns' means
  int N_observed;
  array[N_observed] int rows_observed;
  int N_censored_above;
  array[N_censored_above] int rows_censored_above;
  int N_censored_within;
  array[N_censored_within] int rows_censored_within;
  vector[N] y;
  vector[N] censored_from;
  vector[N] censored_to;
  vector[N] truncated_from;
}
parameters {
  vector[2] b_mu;
  real<lower=0> shape;
  vector<lower=0>[1] sd_1;
  vector[J_1] z_1_1;
}
transformed parameters {
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | prior_b_mu_1[1], prior_b_mu_1[2], prior_b_mu_1[3]);
  target += normal_lupdf(b_mu[2] | prior_b_mu_2[1], prior_b_mu_2[2]);
  target += lognormal_lupdf(shape | prior_shape[1], prior_shape[2]);
  target += student_t_lupdf(sd_1[1] | prior_sd_1_1[1], prior_sd_1_1[2], prior_sd_1_1[3]);
  target += std_normal_lupdf(z_1_1);
  // likelihood
  vector[N] eta_mu = X_mu * b_mu + r_1_1[level_1];
  target += shape .* (log(y[rows_observed]) - eta_mu[rows_observed] + lgamma(1 + exp(-log(shape)))) + (-exp(shape .* (log(y[rows_observed]) - eta_mu[rows_observed] + lgamma(1 + exp(-log(shape))))));
  target += N_observed * (log(shape));
  target += ((-exp(shape .* (log(censored_from[rows_censored_above]) - eta_mu[rows_censored_above] + lgamma(1 + exp(-log(shape)))))));
  for (n in rows_censored_within) target += log_diff_exp(log1m_exp((-exp(shape .* (log(censored_to[n]) - eta_mu[n] + lgamma(1 + exp(-log(shape))))))), log1m_exp((-exp(shape .* (log(censored_from[n]) - eta_mu[n] + lgamma(1 + exp(-log(shape))))))));
  target += -((-exp(shape .* (log(truncated_from) - eta_mu + lgamma(1 + exp(-log(shape)))))));
}
