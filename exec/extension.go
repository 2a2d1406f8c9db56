package exec

import (
	"context"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

func (r *run) openExtension(_ context.Context, node plan.Extension) (source, error) {
	switch n := node.(type) {
	case *plan.Follow:
		return r.openFollow(n)
	case *plan.Records:
		return r.openRecords(n), nil
	case *plan.Verify:
		return r.openVerify(n), nil
	}
	return nil, sqlerr.New(sqlerr.Internal, "no operator runs %T", node)
}
