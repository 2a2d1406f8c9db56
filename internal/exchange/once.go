package exchange

import (
	"context"
	"sync"
)

type sourcesKey struct{}

// ForStatement returns a context in which [Once] remembers.
func ForStatement(ctx context.Context) context.Context {
	return context.WithValue(ctx, sourcesKey{}, &sync.Map{})
}

// Once returns the source that a key gave earlier in the statement, or else finds it.
// A write plans its query more than once, and finding a source may mean reading it whole.
func Once(ctx context.Context, key any, find func() (Source, error)) (Source, error) {
	sources, ok := ctx.Value(sourcesKey{}).(*sync.Map)
	if !ok {
		return find()
	}
	found, _ := sources.LoadOrStore(key, sync.OnceValues(find))
	return found.(func() (Source, error))()
}
