package memory

import "golang.org/x/sys/unix"

// installed returns the machine's memory, or 0.
func installed() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
