// Package report prints and draws results.
//
// Start with [Text], which writes a [fit.Result] as the command prints it; [CSV] gives its parameters
// as a table. [Figure] and [Page] also take the data, and make a picture or an HTML page.
// [PredictionCSV], [Comparison] and [Plan] write what [fit.Predict], [fit.Compare] and
// [github.com/langevin/langevin/theory.NewPlan] return.
package report
