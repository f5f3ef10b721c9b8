data {
  vector[3] prior_b_mu_1;
  vector[2] prior_b_mu_2;
  vector[3] prior_sigma;
  vector[3] prior_sd_1_1_1;
  vector[3] prior_sd_1_1_2;
  vector[3] prior_sd_1_1_3;
  int J_1;  // levels of grouping factor 1
  real prior_L_1_1;
  int N;  // rows
  array[N] int level_1;
  vector[N] Z_1_2;
  vector[N] Z_1_3;
  matrix[N, 2] X_mu;  // centred, so an intercept is that at the columns' means
  vector[N] y;
}
parameters {
  vector[2] b_mu;
  real<lower=0> sigma;
  vector<lower=0>[3] sd_1;
  vector[J_1] z_1_1;
  vector[J_1] z_1_2;
  vector[J_1] z_1_3;
  cholesky_factor_corr[3] L_1_1;
}
transformed parameters {
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;
  vector[J_1] r_1_2 = sd_1[2] * (L_1_1[2, 1] * z_1_1 + L_1_1[2, 2] * z_1_2);
  vector[J_1] r_1_3 = sd_1[3] * (L_1_1[3, 1] * z_1_1 + L_1_1[3, 2] * z_1_2 + L_1_1[3, 3] * z_1_3);
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | prior_b_mu_1[1], prior_b_mu_1[2], prior_b_mu_1[3]);
  target += normal_lupdf(b_mu[2] | prior_b_mu_2[1], prior_b_mu_2[2]);
  target += student_t_lupdf(sigma | prior_sigma[1], prior_sigma[2], prior_sigma[3]);
  target += student_t_lupdf(sd_1[1:3] | prior_sd_1_1_1, prior_sd_1_1_2, prior_sd_1_1_3);
  target += std_normal_lupdf(z_1_1);
  target += std_normal_lupdf(z_1_2);
  target += std_normal_lupdf(z_1_3);
  target += lkj_corr_cholesky_lupdf(L_1_1 | prior_L_1_1);
  // likelihood
  target += normal_id_glm_lupdf(y | X_mu, r_1_1[level_1] + r_1_2[level_1] .* Z_1_2 + r_1_3[level_1] .* Z_1_3, b_mu, sigma);
}
