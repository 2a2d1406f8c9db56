package store

import "time"

// Modified returns when a local file was last written, and the zero time for any other.
func Modified(file File) time.Time {
	if local, ok := file.(localFile); ok {
		if info, err := local.file.Stat(); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}
