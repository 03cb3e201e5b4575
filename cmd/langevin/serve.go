package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table"
)

// The Python client keeps one process, and sends it calls. That is between the two, which ship together, and no promise to others.

// A request is a line of JSON, and then the bytes of each column: little-endian numbers, or labels that each end in a NUL.
type request struct {
	Args    []string
	Folder  string
	Columns []struct {
		Name     string
		IsLabels bool
		Bytes    int
	}

	// frame stands for the file "-", and text gets the result as a person would see it.
	frame []table.Column
	text  strings.Builder
}

type reply struct {
	Status int    `json:"status"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Text   string `json:"text"`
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
		for {
			select {
			case r := <-requests:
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
		for _, c := range r.Columns {
			column, err := readColumn(from, c.Bytes, c.IsLabels)
			if err != nil {
				return fmt.Errorf("column %q: %w", c.Name, err)
			}
			column.Name = c.Name
			r.frame = append(r.frame, column)
		}
		requests <- r
	}
}

func readColumn(from io.Reader, size int, isLabels bool) (c table.Column, err error) {
	if size < 0 {
		return c, errors.New("its size is negative")
	}
	if err := memory.Require(2 * int64(size)); err != nil {
		return c, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(from, data); err != nil {
		return c, err
	}
	if isLabels {
		c.Labels = strings.Split(string(data), "\x00")
		c.Labels = c.Labels[:len(c.Labels)-1]
		return c, nil
	}
	c.Numbers = make([]float64, size/8)
	for i := range c.Numbers {
		c.Numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return c, nil
}

func (r *request) answer(ctx context.Context) reply {
	defer allowGrowth(usualGrowth) // which a command may change
	if err := os.Chdir(r.Folder); err != nil {
		return reply{Status: exitFailed, Stderr: err.Error()}
	}
	defer os.Chdir(os.TempDir()) // since Windows cannot delete a folder that is in use
	var stdout, stderr strings.Builder
	status := execute(context.WithValue(ctx, requestKey{}, r), r.Args, strings.NewReader(""), &stdout, &stderr)
	return reply{status, stdout.String(), stderr.String(), r.text.String()}
}

// table tells the options of the frame's columns, as a reader would.
func (r *request) table(opts *table.Options) (*table.Table, error) {
	if opts.Skip > 0 || opts.Header > 0 || opts.Last > 0 || opts.Grid {
		return nil, errors.New("skip, header, last and grid say how to read a file, and a frame is read already")
	}
	t, err := opts.New(r.frame...)
	if err == nil && opts.Select != nil {
		_, err = opts.Select(t.Names())
	}
	return t, err
}
