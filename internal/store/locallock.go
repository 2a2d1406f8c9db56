package store

import (
	"context"
	"os"
	"time"
)

// Lock implements [Store] with a lock of the operating system's, which ends with its process.
func (l Local) Lock(ctx context.Context, name string) (Lock, error) {
	file, err := l.create(ctx, name, os.O_RDWR)
	if err == nil {
		file, err = removable(file)
	}
	if err != nil {
		return nil, err
	}
	unlock := func() { _ = file.Close() }
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		locked, err := tryLock(file)
		if locked {
			return Held(unlock), nil
		}
		if err == nil {
			err = Sleep(ctx, pause)
		}
		if err != nil {
			unlock()
			return nil, err
		}
	}
}
