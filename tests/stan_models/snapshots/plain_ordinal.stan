data {
  real disc;  // disc of the cumulative family, held constant
  int J_1;  // the number of levels of grouping factor 1
  int N;  // the number of rows
  array[N] int level_1;  // each row's level of grouping factor 1
  matrix[N, 1] X_mu;  // the design of mu, centred: an intercept is that at the means
  int N_category1;  // the number of category1 rows
  array[N_category1] int rows_category1;  // and which they are
  int N_category2;  // the number of category2 rows
  array[N_category2] int rows_category2;  // and which they are
  int N_category3;  // the number of category3 rows
  array[N_category3] int rows_category3;  // and which they are
  int N_category4;  // the number of category4 rows
  array[N_category4] int rows_category4;  // and which they are
}
parameters {
  ordered[3] threshold;  // threshold of the cumulative family
  vector[1] b_mu;  // the coefficients of mu
  vector<lower=0>[1] sd_1;  // the sds of the effects of grouping factor 1
  vector[J_1] z_1_1;  // standardised effects of grouping factor 1
}
transformed parameters {
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;  // effect 1 of grouping factor 1
}
model {
  // priors
  target += student_t_lupdf(threshold | 3, 0, 6.25);
  target += normal_lupdf(b_mu | 0, 2.82558);
  target += student_t_lupdf(sd_1 | 3, 0, 2.5);
  target += std_normal_lupdf(z_1_1);
  // likelihood
  vector[N] eta_mu = X_mu * b_mu + r_1_1[level_1];
  target += (-log1p_exp(-((disc .* (threshold[1] - eta_mu[rows_category1])))));
  target += (-log1p_exp(-((disc .* (threshold[2] - eta_mu[rows_category2]))))) + (-log1p_exp((disc .* (threshold[1] - eta_mu[rows_category2]))));
  target += N_category2 * (log1m_exp(disc .* (threshold[1] - threshold[2])));
  target += (-log1p_exp(-((disc .* (threshold[3] - eta_mu[rows_category3]))))) + (-log1p_exp((disc .* (threshold[2] - eta_mu[rows_category3]))));
  target += N_category3 * (log1m_exp(disc .* (threshold[2] - threshold[3])));
  target += (-log1p_exp((disc .* (threshold[3] - eta_mu[rows_category4]))));
}
