package exec

import (
	"context"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

func (r *run) openExtension(_ context.Context, n plan.Extension) (source, error) {
	return nil, sqlerr.New(sqlerr.Internal, "no operator runs %T", n)
}
