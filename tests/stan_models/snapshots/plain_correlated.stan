data {
  int J_1;  // the number of levels of grouping factor 1
  int N;  // the number of rows
  array[N] int level_1;  // each row's level of grouping factor 1
  vector[N] Z_1_2;  // the column of effect 2
  vector[N] Z_1_3;  // the column of effect 3
  matrix[N, 2] X_mu;  // the design of mu, centred: an intercept is that at the means
  vector[N] y;  // the response
}
parameters {
  vector[2] b_mu;  // the coefficients of mu
  vector<lower=0>[3] sd_1;  // the sds of the effects of grouping factor 1
  cholesky_factor_corr[3] L_1_1;  // the Cholesky factor of their correlations
  real<lower=0> sigma;  // sigma of the gaussian family
  vector[J_1] z_1_1;  // standardised effects of grouping factor 1
  vector[J_1] z_1_2;  // standardised effects of grouping factor 1
  vector[J_1] z_1_3;  // standardised effects of grouping factor 1
}
transformed parameters {
  matrix[3, J_1] correlated_1_1 = L_1_1 * [z_1_1', z_1_2', z_1_3'];
  vector[J_1] r_1_1 = sd_1[1] * correlated_1_1[1]';  // effect 1 of grouping factor 1
  vector[J_1] r_1_2 = sd_1[2] * correlated_1_1[2]';  // effect 2 of grouping factor 1
  vector[J_1] r_1_3 = sd_1[3] * correlated_1_1[3]';  // effect 3 of grouping factor 1
}
model {
  // priors
  target += student_t_lupdf(b_mu[1] | 3, 10.06226, 5.95476);
  target += normal_lupdf(b_mu[2] | 0, 6.73027);
  target += student_t_lupdf(sd_1[1] | 3, 0, 13.8052);
  target += student_t_lupdf(sd_1[2] | 3, 0, 6.77813);
  target += student_t_lupdf(sd_1[3] | 3, 0, 6.09057);
  target += lkj_corr_cholesky_lupdf(L_1_1 | 2.5);
  target += student_t_lupdf(sigma | 3, 0, 3.72173);
  target += std_normal_lupdf(z_1_1);
  target += std_normal_lupdf(z_1_2);
  target += std_normal_lupdf(z_1_3);
  // likelihood
  target += normal_id_glm_lupdf(y | X_mu, r_1_1[level_1] + r_1_2[level_1] .* Z_1_2 + r_1_3[level_1] .* Z_1_3, b_mu, sigma);
}
