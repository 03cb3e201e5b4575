data { int N, K; matrix[N, K] X; array[N] int y; }
parameters { real a; vector[K] w; }
model {
  a ~ normal(0, 3);
  w ~ normal(0, 3);
  y ~ bernoulli_logit_glm(X, a, w);
}
