// Package fit fits a formula to data, with no starting values.
//
// Start with the example of [Fit], which takes four steps:
//
//  1. [table.New] or [table.ReadFile] gives the data.
//  2. [model.Compile] reads the formula.
//  3. [model.Model.Bind] joins the two in a problem.
//  4. [Fit] returns a [Result]. Read its Status and Warnings before its Parameters.
//
// [Minimize], [Sample] and [Run] answer a problem in other ways, and [ByGroup] answers one for each
// group of rows. [Predict], [Compare] and [Merge] take results, which [Result.Write] saves and [Read] loads.
// Package [github.com/langevin/langevin/report] prints and draws them.
package fit
