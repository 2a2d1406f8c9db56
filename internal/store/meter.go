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

// Metered counts a file that was just opened, and all later reads of it, on the context's meter if it has one.
func Metered(ctx context.Context, file File) File {
	meter, _ := ctx.Value(meterKey{}).(*Meter)
	if meter == nil {
		return file
	}
	meter.Files.Add(1)
	return meteredFile{file, meter}
}

// MeteredAgain is [Metered] for a file that has been counted already, and that another worker opens too.
func MeteredAgain(ctx context.Context, file File) File {
	if meter, _ := ctx.Value(meterKey{}).(*Meter); meter != nil {
		return meteredFile{file, meter}
	}
	return file
}

type meteredFile struct {
	File
	meter *Meter
}

func (f meteredFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	f.meter.Bytes.Add(int64(len(p)))
	return f.File.ReadAt(ctx, p, offset)
}
