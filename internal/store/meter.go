package store

import (
	"context"
	"sync/atomic"
)

// A Meter counts the data files that one operator opens, and the bytes that it reads of them.
type Meter struct{ Files, Bytes atomic.Int64 }

type meterKey struct{}

// WithMeter returns a context whose reads count on a meter.
func WithMeter(ctx context.Context, meter *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, meter)
}
