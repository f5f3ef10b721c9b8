data {
  real disc;
  vector[2] prior_b_mu_1;
  vector[3] prior_threshold1;
  vector[3] prior_threshold2;
  vector[3] prior_threshold3;
  vector[3] prior_sd_1_1;
  int J_1;  // levels of grouping factor 1
  int N;  // rows
  array[N] int level_1;
  matrix[N, 1] X_mu;  // centred, so an intercept is that at the columns' means
  int N_category1;
  array[N_category1] int rows_category1;
  int N_category2;
  array[N_category2] int rows_category2;
  int N_category3;
  array[N_category3] int rows_category3;
  int N_category4;
  array[N_category4] int rows_category4;
}
parameters {
  vector[1] b_mu;
  real threshold1;
  real<lower=threshold1> threshold2;
  real<lower=threshold2> threshold3;
  vector<lower=0>[1] sd_1;
  vector[J_1] z_1_1;
}
transformed parameters {
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;
}
model {
  // priors
  target += normal_lupdf(b_mu[1] | prior_b_mu_1[1], prior_b_mu_1[2]);
  target += student_t_lupdf(threshold1 | prior_threshold1[1], prior_threshold1[2], prior_threshold1[3]);
  target += student_t_lupdf(threshold2 | prior_threshold2[1], prior_threshold2[2], prior_threshold2[3]);
  target += student_t_lupdf(threshold3 | prior_threshold3[1], prior_threshold3[2], prior_threshold3[3]);
  target += student_t_lupdf(sd_1[1] | prior_sd_1_1[1], prior_sd_1_1[2], prior_sd_1_1[3]);
  target += std_normal_lupdf(z_1_1);
  // likelihood
  vector[N] eta_mu = X_mu * b_mu + r_1_1[level_1];
  target += (-log1p_exp(-((disc .* (threshold1 - eta_mu[rows_category1])))));
  target += (-log1p_exp(-((disc .* (threshold2 - eta_mu[rows_category2]))))) + (-log1p_exp((disc .* (threshold1 - eta_mu[rows_category2]))));
  target += N_category2 * (log1m_exp(disc .* (threshold1 - threshold2)));
  target += (-log1p_exp(-((disc .* (threshold3 - eta_mu[rows_category3]))))) + (-log1p_exp((disc .* (threshold2 - eta_mu[rows_category3]))));
  target += N_category3 * (log1m_exp(disc .* (threshold2 - threshold3)));
  target += (-log1p_exp((disc .* (threshold3 - eta_mu[rows_category4]))));
}
