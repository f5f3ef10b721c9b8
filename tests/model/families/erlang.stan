// The time that k stages take, when each takes an exponential time with mean mu.
real erlang_lpdf(real y, int k, real mu) {
  return (k - 1) * log(y) - y / mu - k * log(mu) - lgamma(k);
}
