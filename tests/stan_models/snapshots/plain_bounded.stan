data {
  real fixed_b_mu_3;
  real upper_b_mu_4;
  real lower_sigma;
  real upper_sigma;
  vector[3] prior_b_mu_1;
  vector[2] prior_b_mu_2;
  vector[2] prior_b_mu_4_1;
  vector[2] prior_b_mu_4_2;
  vector[2] prior_sigma;
  vector[2] prior_sd_1_1;
  int J_1;  // levels of grouping factor 1
  real lower_sd_1_1;
  real upper_sd_1_1;
  real fixed_sd_1_2;
  real prior_L_1_1;
  int N;  // rows
  array[N] int level_1;
  vector[N] Z_1_2;
  matrix[N, 5] X_mu;  // centred, so an intercept is that at the columns' means
  vector[N] y;
}
parameters {
  real b_mu_1;
  real<lower=0> b_mu_2;
  real<upper=upper_b_mu_4> b_mu_4;
  real b_mu_5;
  real<lower=lower_sigma, upper=upper_sigma> sigma;
  real<lower=lower_sd_1_1, upper=upper_sd_1_1> sd_1_1;
  vector[J_1] z_1_1;
  vector[J_1] z_1_2;
  cholesky_factor_corr[2] L_1_1;
}
transformed parameters {
  vector[5] b_mu = [b_mu_1, b_mu_2, fixed_b_mu_3, b_mu_4, b_mu_5]';
  vector[2] sd_1 = [sd_1_1, fixed_sd_1_2]';
  vector[J_1] r_1_1 = sd_1[1] * z_1_1;
  vector[J_1] r_1_2 = sd_1[2] * (L_1_1[2, 1] * z_1_1 + L_1_1[2, 2] * z_1_2);
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | prior_b_mu_1[1], prior_b_mu_1[2], prior_b_mu_1[3]);
  target += normal_lupdf(b_mu[2] | prior_b_mu_2[1], prior_b_mu_2[2]);
  target += normal_lupdf(b_mu[4:5] | prior_b_mu_4_1, prior_b_mu_4_2);
  target += uniform_lupdf(sigma | prior_sigma[1], prior_sigma[2]);
  target += gamma_lupdf(sd_1[1] | prior_sd_1_1[1], prior_sd_1_1[2]);
  target += std_normal_lupdf(z_1_1);
  target += std_normal_lupdf(z_1_2);
  target += lkj_corr_cholesky_lupdf(L_1_1 | prior_L_1_1);
  // likelihood
  target += normal_id_glm_lupdf(y | X_mu, r_1_1[level_1] + r_1_2[level_1] .* Z_1_2, b_mu, sigma);
}
