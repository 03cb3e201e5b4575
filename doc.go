// Package langevin finds the global minimum of a nonconvex finite sum
//
//	F(x) = (1/n) Σ fᵢ(x)
//
// and samples its Gibbs measure, which is proportional to exp(−βF).
//
// [Minimize] needs only an [Objective]. Make one from Go code with [Func], [Terms]
// or [LeastSquares], and test its derivatives with [CheckGradient]; or compile
// one from a formula with package model. A [Chain] runs one of the three algorithms
// of Xu, Chen, Zou and Gu, "Global Convergence of Langevin Dynamics Based Algorithms
// for Nonconvex Optimization" (2018), exactly as printed, with settings that you choose.
package langevin
