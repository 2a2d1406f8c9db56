package shell

import (
	"context"
	"io"
)

// An input is a reader whose wait a context can end. What arrives afterwards is kept for the next Read.
type input struct {
	ctx     context.Context
	from    io.Reader
	arrival chan arrival // nil while no read is under way
	left    arrival
}

type arrival struct {
	data []byte
	err  error
}

// Interruptible returns a reader that stops waiting when a context is cancelled.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return &input{ctx: ctx, from: r} }

func (in *input) Read(p []byte) (int, error) {
	for len(in.left.data) == 0 && in.left.err == nil {
		if in.arrival == nil {
			in.arrival = make(chan arrival, 1)
			go func(to chan<- arrival) {
				data := make([]byte, 32<<10)
				n, err := in.from.Read(data)
				to <- arrival{data[:n], err}
			}(in.arrival)
		}
		select {
		case in.left = <-in.arrival:
			in.arrival = nil
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	if len(in.left.data) == 0 {
		return 0, in.left.err
	}
	n := copy(p, in.left.data)
	in.left.data = in.left.data[n:]
	return n, nil
}
