// Package langevin finds the global minimum of a nonconvex finite sum
//
//	F(x) = (1/n) Σ fᵢ(x)
//
// and samples its Gibbs measure, which is proportional to exp(−βF).
//
// To fit a formula to data, start with [github.com/langevin/langevin/fit]. For a function
// written in Go, make an [Objective] with [Func], [Terms] or [LeastSquares], and test its
// derivatives with [CheckGradient]. Package [github.com/langevin/langevin/objective]
// lets it offer more than gradients. Then:
//
//   - [Minimize] finds the global minimum, with no starting values, and [Profile] the intervals around it.
//   - [Sample] draws from the Gibbs measure, with nothing to tune.
//   - [NewChain] runs one of the three algorithms of Xu, Chen, Zou and Gu, "Global Convergence of Langevin
//     Dynamics Based Algorithms for Nonconvex Optimization" (2018), exactly as printed, with settings that you choose.
//
// Read the [Status] of an answer before you use it: a budget that runs out is no error.
// [WithCheckpoint] lets a long job resume, and [Shard] and [Pool] spread one over machines.
package langevin
