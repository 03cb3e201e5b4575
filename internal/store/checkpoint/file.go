package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/internal/store/job"
)

// Error says that a checkpoint cannot be used.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A File is the root of a tree of parts, which it writes out from time to time.
type File struct {
	Part
	path     string
	mutex    sync.Mutex    // guards the tree
	changed  chan struct{} // holds a token while a state is unsaved
	requests atomic.Int64  // counts the times that the file has asked for costly states
	offering atomic.Int64  // the nanoseconds spent on those since the last save
	closing  chan struct{}
	closed   chan error
}

// Open reads the checkpoint of a job at path, if there is one, and keeps it up to date until Close.
func Open(path string, wanted job.Description) (*File, error) {
	f := &File{path: path, changed: make(chan struct{}, 1), closing: make(chan struct{}), closed: make(chan error)}
	f.file = f
	if err := f.read(); err != nil {
		return nil, err
	}
	if err := f.require(wanted); err != nil {
		return nil, err
	}
	if err := disk.CheckWritable(path); err != nil {
		return nil, &Error{err}
	}
	go func() { f.closed <- f.keep() }()
	return f, nil
}

// Close saves what is unsaved, and returns the error of the last save.
func (f *File) Close() error {
	close(f.closing)
	return <-f.closed
}

func (f *File) read() error {
	if disk.IsSpecial(f.path) {
		return &Error{fmt.Errorf("the checkpoint %s must be an ordinary file", f.path)}
	}
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return &Error{err}
	}
	defer file.Close()
	records, err := decode(file)
	if err != nil {
		return f.refuse(err)
	}
	for _, r := range records {
		p := &f.Part
		for name := range strings.SplitSeq(r.Path, "/") {
			p = p.child(name)
		}
		p.state = &state{encoded: r.State}
	}
	return nil
}

func (f *File) refuse(cause error) error {
	return &Error{fmt.Errorf("cannot go on from %s: %w. It was left as it is; to start afresh, name another file", f.path, cause)}
}

// thrift is how many times longer the work must take than the saving.
const thrift = 50

// keep saves every two seconds, but sooner at first, and later if thrift demands.
func (f *File) keep() (err error) {
	const first, usual = time.Second / 4, 2 * time.Second
	for interval, pause := first, first; f.awaitChange(pause); interval = min(2*interval, usual) {
		began := time.Now()
		err = f.write()
		pause = max(interval, thrift*(time.Since(began)+time.Duration(f.offering.Swap(0))))
	}
	if len(f.changed) > 0 || err != nil {
		err = f.write()
	}
	return err
}

// awaitChange lets some time pass, and then waits for a new state. It returns false if the file is closed first.
func (f *File) awaitChange(pause time.Duration) bool {
	const notice = 50 * time.Millisecond // for the costly states to arrive
	if !f.sleep(pause - notice) {
		return false
	}
	f.requests.Add(1)
	if !f.sleep(notice) {
		return false
	}
	select {
	case <-f.changed:
		return true
	case <-f.closing:
		return false
	}
}

func (f *File) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-f.closing:
		return false
	}
}

func (f *File) write() error {
	states := map[string]*state{}
	f.mutex.Lock()
	f.gather(states, "")
	f.mutex.Unlock()
	data, err := encode(states)
	if err == nil {
		err = disk.Replace(f.path, data)
	}
	if err != nil {
		return &Error{fmt.Errorf("saving the checkpoint: %w", err)}
	}
	return nil
}

// gather lists the states within p by their paths.
func (p *Part) gather(states map[string]*state, prefix string) {
	for name, child := range p.children {
		if child.state != nil {
			states[prefix+name] = child.state
		}
		child.gather(states, prefix+name+"/")
	}
}
