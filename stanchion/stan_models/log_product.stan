// sum(log(p)) for probabilities, with an eighth of the logarithms.
real log_product(vector p) {
  int k = rows(p) %/% 8;
  vector[k] products = segment(p, 1, k) .* segment(p, k + 1, k) .* segment(p, 2 * k + 1, k) .* segment(p, 3 * k + 1, k)
    .* segment(p, 4 * k + 1, k) .* segment(p, 5 * k + 1, k) .* segment(p, 6 * k + 1, k) .* segment(p, 7 * k + 1, k);
  return sum(log(append_row(products, tail(p, rows(p) - 8 * k))));
}
