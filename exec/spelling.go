package exec

import (
	"context"

	"github.com/hudisql/hudisql/internal/hudi"
)

// verifySpelling refuses statements whose keys or folders are not spelt as those of the locked table's rows.
func verifySpelling(ctx context.Context, table hudi.Table, statements []*staged) error {
	for _, s := range statements {
		replaced := hudi.Replaced{All: s.Operation == hudi.OpOverwriteTable, Written: s.Dynamic}
		if !s.Dynamic {
			replaced.Named = s.Partitions
		}
		if err := s.generator.Verify(ctx, table, replaced); err != nil {
			return err
		}
	}
	return nil
}
