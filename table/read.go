package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table/internal/decoded"
)

// Options control reading. The zero value, like a nil pointer, keeps every
// column and infers the rest.
type Options struct {
	// Select, if set, is called with the header and says what to keep. If the file is more
	// than one table, it is tried on each block of rows, and last on the one that is read.
	// An error from it is returned as it is. If Select is nil, every column is
	// kept: as numbers where all its cells are numbers, and otherwise as labels.
	// A LIBSVM file keeps all its columns in either case.
	Select func(names []string) (Selection, error)

	// Decimal is the decimal mark, '.' or ','. Zero infers it.
	Decimal rune

	// Sheet is the name of a workbook's sheet, or else its number from 1. Empty
	// means the first visible sheet with data. Package formats reads workbooks.
	Sheet string

	// Header is the line that names the columns, from 1, or NoHeader. Zero infers it.
	Header int

	// Skip is the number of lines at the top to pass over.
	Skip int

	// Last, unless 0, is the last line to read.
	Last int

	// Grid says that the file is a matrix of pixels. The table then has a row for each,
	// with the columns x and y, which count the matrix's columns and rows from 0, and z.
	Grid bool

	// Encoding names that of a text file as web pages do, such as "windows-1252".
	// Empty means UTF-8. A byte order mark overrules it.
	Encoding string

	// Dates is the order of day and month in dates such as 03/04/2020.
	Dates DateOrder

	// TimeUnit is the unit in which dates and times become numbers. Zero picks
	// seconds, minutes, hours or days to suit each column's span.
	TimeUnit time.Duration

	// Axes fixes the origin and unit of columns of dates or times, by name.
	// Any other such column is counted from its earliest time.
	Axes map[string]TimeAxis

	// Workers limits the goroutines that parse a large file. Zero means one
	// for each core. The result does not depend on it.
	Workers int

	// Progress, if set, is told how many bytes have been read, of a total that
	// is 0 if unknown. It is never called concurrently.
	Progress func(done, total int64)

	blocks *blocking // nil unless a Stream is reading
}

// NoHeader, as [Options.Header], says that every row is data.
const NoHeader = -1

const (
	defaultChunkSize = 256 << 10 // with its numbers, it fits a core's cache
	maxWorkers       = 16        // more would only wait for the file
)

// ReadFile reads the table in the named file. A fault in its content is an [*Error].
func ReadFile(ctx context.Context, path string, opts *Options) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return newReader(opts).read(ctx, decoded.File{Text: f}, path)
}

// Read reads a table from r.
//
// Without [Options.Select], a column whose first text comes after 256 KiB of
// numbers needs a second pass. If r cannot seek and has over 4 MiB, such a column is not kept, and
// asking for it gives an error that names the cell.
func Read(ctx context.Context, r io.Reader, opts *Options) (*Table, error) {
	return newReader(opts).read(ctx, decoded.File{Text: r}, "")
}

// ReadDecoded is for package formats, which programs should call instead.
func ReadDecoded(ctx context.Context, path string, decode func() (decoded.File, error), opts *Options) (*Table, error) {
	r := newReader(opts)
	file, err := decode()
	if err != nil {
		return nil, r.blame(ctx, path, err)
	}
	return r.read(ctx, file, path)
}

type reader struct {
	Options
	chunkSize int
	declined  bool // Select, or the visitor of a block, returned an error
	hasHanded bool // a block over
}

func newReader(opts *Options) *reader {
	r := &reader{chunkSize: defaultChunkSize}
	if opts != nil {
		r.Options = *opts
	}
	if r.Workers <= 0 {
		r.Workers = runtime.GOMAXPROCS(0)
	}
	r.Workers = min(r.Workers, maxWorkers)
	return r
}

func (r *reader) read(ctx context.Context, file decoded.File, path string) (*Table, error) {
	read := r.readContent
	if r.Grid {
		read = r.readGrid
	}
	t, err := read(ctx, file)
	return t, r.blame(ctx, path, err)
}

// blame makes err an *Error, unless it came from the system, the context or Select.
func (r *reader) blame(ctx context.Context, path string, err error) error {
	if _, hasPath := errors.AsType[*os.PathError](err); hasPath || r.declined || ctx.Err() != nil {
		return err
	}
	return fault(path, err)
}

func (r *reader) readContent(ctx context.Context, file decoded.File) (*Table, error) {
	if r.Decimal != 0 && r.Decimal != '.' && r.Decimal != ',' {
		return nil, option.Errorf("Decimal", "the decimal mark must be '.' or ',', not %q", r.Decimal)
	}
	if r.Skip < 0 || r.Header < NoHeader || 0 < r.Header && r.Header <= r.Skip {
		return nil, option.Errorf("Skip", "Options.Skip cannot be negative, and Options.Header must be a line below those that it passes over")
	}
	if r.Last < 0 || 0 < r.Last && r.Last <= max(r.Skip, r.Header) {
		return nil, option.Errorf("Last", "Options.Last must be a line below the header, and below those that are passed over")
	}
	if file.Columnar != nil && (r.Skip > 0 || r.Header > 0 || r.Last > 0) {
		return nil, option.Errorf("Skip", "a Parquet file has no lines for Options.Skip, Options.Header or Options.Last to count; choose its rows by $0 in Options.Where")
	}
	if r.Sheet != "" && file.Sheet == nil {
		return nil, option.Errorf("Sheet", "there is no sheet %q: the file is not a workbook", r.Sheet)
	}
	if file.Columnar != nil {
		return r.readColumnar(ctx, file.Columnar)
	}
	var size int64
	var replay func() io.Reader
	file.Text, size, replay = replayable(file.Text)
	rewind := func() bool {
		file.Text = replay()
		return file.Text != nil
	}
	t, err := r.pass(ctx, file, size)
	if err != nil && r.Select != nil && !r.hasHanded && ctx.Err() == nil && size <= maxSearched && rewind() {
		t, err = r.locate(ctx, file, err)
	}
	if err == nil && file.Sheet != nil {
		err = t.checkFormulas(file.Sheet)
	}
	if err != nil {
		return nil, withOtherSheets(err, file.Sheet)
	}
	var late []int // columns that turned out to hold text
	for i, c := range t.columns {
		if c.absent != nil {
			late = append(late, i)
		}
	}
	if len(late) == 0 || !rewind() {
		return t, nil
	}
	again := *r
	again.Progress = nil
	again.Select = func([]string) (Selection, error) { return Selection{Labels: late}, nil }
	labelled, err := again.pass(ctx, file, size)
	if err != nil {
		return nil, err
	}
	if t.summaries != nil && labelled.rows == t.rows+len(t.summaries) {
		labelled = labelled.firstRows(t.rows)
	}
	if labelled.rows != t.rows || !slices.Equal(labelled.names, t.names) {
		return nil, errors.New("the file changed while it was being read")
	}
	for _, i := range late {
		t.columns[i] = labelled.columns[i]
	}
	return t, nil
}

// pass reads the file once.
func (r *reader) pass(ctx context.Context, file decoded.File, size int64) (*Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	src, err := r.open(file, size)
	if err != nil {
		return nil, err
	}
	defer src.close()
	head, err := src.head()
	if err != nil {
		return nil, err
	}
	if src.done && len(trim(head)) == 0 {
		return nil, errEmpty
	}
	head, line := r.belowSkipped(head)
	if len(head) == 0 {
		return nil, fmt.Errorf("there is nothing after line %d, or it lies past the limit of %d KiB above the data", line-1, r.chunkSize>>10)
	}
	s := &stream{source: src, table: &Table{place: placeOf(file), skipped: line - 1}, line: line, progress: r.Progress}
	if sheet := file.Sheet; sheet != nil {
		err := r.readDelimited(ctx, s, head, knownSample(head, 0, '\t'))
		if err == errNoRows {
			err = fmt.Errorf("sheet %q has no rows of data; choose another with Options.Sheet", sheet.Name)
		}
		return s.table, s.table.place.locate(err)
	}
	respellComments(head)
	if isLIBSVM(head) {
		return s.table, r.readLIBSVM(ctx, s, head)
	}
	if err := memory.Require(sampleSize(head)); err != nil {
		return nil, err
	}
	return s.table, r.readDelimited(ctx, s, head, chooseDelimiter(head, r.Decimal))
}

// belowSkipped returns what follows the lines that the options pass over, and the line on which that starts.
func (o *Options) belowSkipped(text []byte) (rest []byte, line int) {
	for line = 1; line <= max(o.Skip, o.Header-1) && len(text) > 0; line++ {
		text = text[endOfLine(text, 0)+1:]
	}
	return text, line
}

// open returns a file's text, as far as the last line that is wanted.
func (r *reader) open(file decoded.File, size int64) (*source, error) {
	var decoder transform.Transformer = transform.Nop
	if r.Encoding != "" && file.Sheet == nil {
		encoding, err := htmlindex.Get(r.Encoding)
		if err != nil {
			return nil, option.Errorf("Encoding", "there is no encoding %q; some are windows-1252, shift_jis and utf-16le", r.Encoding)
		}
		decoder = encoding.NewDecoder()
	}
	src, err := openSource(file.Text, decoder, size, r.chunkSize)
	if err == nil && r.Last > 0 {
		src.text.r, src.size = &firstLines{r: src.text.r, left: r.Last}, 0
	}
	return src, err
}
