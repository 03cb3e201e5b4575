package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// The Python client keeps one process, and sends it calls. That is between the two, which ship together, and no promise to others.

// A request is a line of JSON, and then the bytes of each column.
type request struct {
	Args    []string
	Folder  string
	Columns []columnHeader
	// IsSpread says that the columns are only named, and their rows lie on a cluster. The client then carries
	// each ask to every partition, as a request with a Job, and brings their Replies back in another.
	IsSpread bool
	Job      *partitionJob
	Replies  [][]byte
	// WantsMaps asks for the groups of a result as arrays.
	WantsMaps bool
	// Callback takes the place of Args. Its asks have points, and their Replies the values there.
	Callback *callback

	// frame stands for the file "-", and text gets the result as a person would see it.
	frame frame
	text  strings.Builder
	// exchange sends the client an ask, and waits for the request that answers it.
	exchange func(context.Context, ask) (*request, error)
}

// A reply ends a request, unless it has an Ask.
type reply struct {
	Status int    `json:"status"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Text   string `json:"text"`
	Ask    *ask   `json:"ask,omitempty"`
}

type requestKey struct{}

// requestOf returns nil unless a command is being run for a client.
func requestOf(c *cobra.Command) *request {
	r, _ := c.Context().Value(requestKey{}).(*request)
	return r
}

func serveCommand() *cobra.Command {
	return &cobra.Command{Use: "serve", Hidden: true, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
		// The input is read all the while, so that work ends when the client does.
		ctx, cancel := context.WithCancelCause(c.Context())
		requests, replies := make(chan *request), json.NewEncoder(c.OutOrStdout())
		go func() { cancel(readRequests(bufio.NewReader(c.InOrStdin()), requests)) }()
		exchange := func(ctx context.Context, a ask) (*request, error) {
			if err := replies.Encode(reply{Ask: &a}); err != nil {
				return nil, err
			}
			select {
			case r := <-requests:
				return r, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		for {
			select {
			case r := <-requests:
				r.exchange = exchange
				if err := replies.Encode(r.answer(ctx)); err != nil {
					return blame("output", err)
				}
			case <-ctx.Done():
				if errors.Is(context.Cause(ctx), io.EOF) || c.Context().Err() != nil { // the client has gone, or sent a signal
					return nil
				}
				return blame("data", context.Cause(ctx))
			}
		}
	}}
}

func readRequests(from *bufio.Reader, requests chan<- *request) error {
	for {
		r := new(request)
		line, err := from.ReadBytes('\n')
		if err != nil {
			return err
		}
		if err := json.Unmarshal(line, r); err != nil {
			return err
		}
		if r.frame, err = readFrame(from, r.Columns); err != nil {
			return err
		}
		requests <- r
	}
}

func (r *request) answer(ctx context.Context) reply {
	defer allowGrowth(usualGrowth) // which a command may change
	if r.Callback != nil {
		return r.Callback.do(ctx, r)
	}
	if r.Job != nil {
		return r.Job.do(ctx, r.frame)
	}
	if err := os.Chdir(r.Folder); err != nil {
		return reply{Status: exitFailed, Stderr: err.Error()}
	}
	defer os.Chdir(os.TempDir()) // since Windows cannot delete a folder that is in use
	return r.execute(ctx)
}

func (r *request) execute(ctx context.Context) reply {
	var stdout, stderr strings.Builder
	status := execute(context.WithValue(ctx, requestKey{}, r), r.Args, strings.NewReader(""), &stdout, &stderr)
	return reply{Status: status, Stdout: stdout.String(), Stderr: stderr.String(), Text: r.text.String()}
}
