package exec

import (
	"context"

	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

func (r *run) openImport(context.Context, *plan.Import) (source, error) {
	return nil, sqlerr.New(sqlerr.Unsupported, "reading files is not supported")
}

func (r *run) export(context.Context, *plan.Export) error {
	return sqlerr.New(sqlerr.Unsupported, "COPY is not supported")
}
