package store

import "context"

// MeteredAgain is [Metered] for a file that has been counted already, and that another worker opens too.
func MeteredAgain(ctx context.Context, file File) File {
	if meter, ok := ctx.Value(meterKey{}).(*Meter); ok && meter != nil {
		return meteredFile{file, meter}
	}
	return file
}
