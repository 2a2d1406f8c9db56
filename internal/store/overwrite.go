package store

import (
	"context"
)

// An Overwriter is a store that can stream what [Store.Replace] takes at once.
type Overwriter interface {
	// Overwrite starts a file that replaces any of its name at Commit. Until then, or after Abort, nothing has changed.
	Overwrite(ctx context.Context, name string) (Writer, error)
}

// Overwrite is [Overwriter.Overwrite] for any store. One that cannot stream has the file held in memory.
func Overwrite(ctx context.Context, s Store, name string) (Writer, error) {
	if streaming, ok := s.(Overwriter); ok {
		return streaming.Overwrite(ctx, name)
	}
	return &memoryWriter{commit: func(content []byte) error { return s.Replace(ctx, name, content) }}, ctx.Err()
}
