package memory

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// arena is the step by which the runtime takes address space. It maps a second one to align the first.
const arena = 64 << 20

var groupLimit = sync.OnceValues(memlimit.FromCgroup)

// systemLimits lists the limits on a process whose runtime holds some bytes,
// and has address space mapped for some more that it can reuse.
func systemLimits(held, reusable int64) (limits []limit) {
	process, machine := readSizes("/proc/self/status"), readSizes("/proc/meminfo")
	if size, err := groupLimit(); err == nil && size < math.MaxInt64 {
		limits = append(limits, limit{"the limit of the job or container", held, int64(size)})
	}
	for _, r := range [...]struct {
		resource int
		name     string
		used     int64
	}{
		{syscall.RLIMIT_AS, "the limit on address space (ulimit -v)", process.size("VmSize") + 2*arena},
		{syscall.RLIMIT_DATA, "the limit on data (ulimit -d)", process.size("VmData")},
	} {
		var set syscall.Rlimit
		if syscall.Getrlimit(r.resource, &set) == nil && set.Cur < math.MaxInt64 {
			limits = append(limits, limit{r.name, r.used - reusable, int64(set.Cur)})
		}
	}
	if free := machine.size("MemAvailable"); free > 0 {
		// The kernel counts only the pages that have been touched, and held counts all.
		limits = append(limits, limit{"the machine's free memory", held, free + machine.size("SwapFree") + process.size("RssAnon")})
	}
	return limits
}

// sizes is a file of lines such as "VmSize: 1024 kB".
type sizes []byte

func readSizes(path string) sizes {
	text, _ := os.ReadFile(path) // without it, every size is 0
	return text
}

func (s sizes) size(name string) int64 {
	var kilobytes int64
	_, rest, _ := bytes.Cut(s, []byte(name+":"))
	fmt.Fscan(bytes.NewReader(rest), &kilobytes)
	return kilobytes << 10
}
