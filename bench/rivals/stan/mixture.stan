data { int N; vector[N] y; }
parameters { real<lower=0, upper=1> p; ordered[2] m; vector<lower=0>[2] s; }
model {
  m ~ normal(0, 5);
  s ~ lognormal(0, 1);
  vector[2] height = [log(p), log1m(p)]' - log(s);
  target += log_sum_exp(height[1] - 0.5 * square((y - m[1]) / s[1]), height[2] - 0.5 * square((y - m[2]) / s[2]));
}
