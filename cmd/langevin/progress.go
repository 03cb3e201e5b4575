package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/langevin/langevin"
)

// A progressLine keeps one line of a terminal up to date, once the work has taken a second. Elsewhere it is silent.
type progressLine struct {
	terminal *os.File // nil if silent
	mutex    sync.Mutex
	timer    *time.Timer
	describe func() string
	began    time.Time // of this stage
	shown    int       // characters
}

func newProgressLine(w io.Writer) *progressLine {
	p := &progressLine{began: time.Now()}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.terminal, p.timer = file, time.AfterFunc(time.Second, p.draw)
	}
	return p
}

func (p *progressLine) set(describe func() string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.describe = describe
}

func (p *progressLine) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	if p.describe != nil {
		p.show(p.describe())
	}
	p.timer.Reset(200 * time.Millisecond)
}

// show overwrites the line with spaces and no escape codes, which not every terminal has.
func (p *progressLine) show(text string) {
	if width, _, err := term.GetSize(int(p.terminal.Fd())); err == nil && width > 1 {
		text = text[:min(len(text), width-1)]
	}
	fmt.Fprintf(p.terminal, "\r%-*s\r", p.shown, text)
	p.shown = len(text)
}

func (p *progressLine) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
		if p.shown > 0 {
			p.show("")
		}
	}
}

// remaining estimates the time left, if a share of the work was done by a given moment.
func remaining(began, at time.Time, share float64) time.Duration {
	left := time.Duration(float64(at.Sub(began))/share) - time.Since(began)
	return max(left.Round(time.Second), time.Second)
}

func (p *progressLine) reading(done, total int64) {
	now := time.Now()
	p.set(func() string {
		if total == 0 || done == 0 {
			return fmt.Sprintf("Reading: %d MB", done>>20)
		}
		return fmt.Sprintf("Reading: %d of %d MB, about %v left", done>>20, total>>20, remaining(p.began, now, float64(done)/float64(total)))
	})
}

// passing returns the callback of a stream.
func (p *progressLine) passing() func(pass int, share float64) {
	began, last := time.Now(), 0
	return func(pass int, share float64) {
		now := time.Now()
		if pass != last {
			began, last = now, pass
		}
		since := began
		p.set(func() string {
			return fmt.Sprintf("Pass %d over the rows: %.0f%%, about %v left", pass, 100*share, remaining(since, now, max(share, 1e-9)))
		})
	}
}

// searching returns the search's callback, or nil if nobody is watching.
func (p *progressLine) searching() func(langevin.Progress) {
	if p.terminal == nil {
		return nil
	}
	began := time.Now()
	p.set(func() string { return "Searching" })
	return func(state langevin.Progress) {
		now := time.Now()
		p.set(func() string {
			text := fmt.Sprintf("Searching: %d of %d chains agree", state.Agreeing, state.Chains)
			if !math.IsInf(state.F, 0) {
				text += fmt.Sprintf(", best %.8g", state.F)
			}
			if state.Spent > 0 {
				text += fmt.Sprintf(", up to %v left", remaining(began, now, state.Spent))
			}
			return text
		})
	}
}

// counting returns the callback for groups.
func (p *progressLine) counting() func(done, total int) {
	began := time.Now()
	return func(done, total int) {
		now := time.Now()
		p.set(func() string {
			return fmt.Sprintf("Fitting: %d of %d groups, about %v left", done, total, remaining(began, now, float64(done)/float64(total)))
		})
	}
}

// drawing returns the sampler's callback, or nil if nobody is watching.
func (p *progressLine) drawing() func(drawn, wanted int) {
	if p.terminal == nil {
		return nil
	}
	began := time.Now()
	return func(drawn, wanted int) {
		now := time.Now()
		if drawn == 0 {
			began = now
			p.set(func() string { return "Warming up" })
			return
		}
		since := began
		p.set(func() string {
			return fmt.Sprintf("Drawing: %d of %d, about %v left", drawn, wanted, remaining(since, now, float64(drawn)/float64(wanted)))
		})
	}
}
