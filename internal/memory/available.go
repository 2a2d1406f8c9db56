package memory

import (
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

// Available returns the memory that the process may use: the least of the machine's, its control group's and GOMEMLIMIT.
func Available() int64 {
	least := debug.SetMemoryLimit(-1)
	for _, source := range []struct {
		file  string
		field int
		unit  int64
	}{
		{"/proc/meminfo", 1, 1024},
		{"/sys/fs/cgroup/memory.max", 0, 1},
		{"/sys/fs/cgroup/memory/memory.limit_in_bytes", 0, 1},
	} {
		content, _ := os.ReadFile(source.file)
		if fields := strings.Fields(string(content)); source.field < len(fields) {
			if n, err := strconv.ParseInt(fields[source.field], 10, 64); err == nil {
				least = min(least, n*source.unit)
			}
		}
	}
	if least == math.MaxInt64 {
		return 16 << 30 // a system that does not tell
	}
	return least
}
