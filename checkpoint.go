package langevin

import (
	"context"

	"github.com/langevin/langevin/internal/store/checkpoint"
)

// WithCheckpoint returns a context under which [Minimize], [Sample], [Profile] and the functions of package fit
// save their progress in a file, every two seconds and when the context ends. A program that makes
// the same calls again goes on from there, to the results of an unbroken run. The calls must be made one at a time.
//
// Job names what the results depend on besides those calls' options, such as the version of the data.
// A file from another job is refused with the difference, and so is a damaged one. Neither is changed.
//
// Call finish once, when the work has ended. It saves the last state, and returns any failure to do so.
func WithCheckpoint(ctx context.Context, path string, job map[string]string) (_ context.Context, finish func() error, err error) {
	file, err := checkpoint.Open(path, job)
	if err != nil {
		return nil, nil, err
	}
	return file.Attach(ctx), file.Close, nil
}
