package exec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// write runs INSERT, UPDATE, DELETE, MERGE or TRUNCATE.
func (r *run) write(ctx context.Context, n *plan.Write) (err error) {
	if err := n.Table.Config().Merge.WriteRefusal; err != nil {
		return fmt.Errorf("cannot write %s: %w", n.Table.Name(), err)
	}
	if n, err = r.settleMode(ctx, n); err != nil {
		return err
	}
	if tx, ok := r.session.Warehouse.(*transaction); ok {
		return tx.add(ctx, r, n)
	}
	spill := &spill{folder: r.session.TempDir}
	defer spill.close()
	var s *staged
	// A statement that reads its own table does so under the lock, so that it always sees what it changes.
	if !n.ReadsTable {
		if s, err = r.stage(ctx, n, spill); err != nil {
			// The table may be remembered from before the change that makes the statement right.
			if s = nil; sqlerr.CodeOf(err) != sqlerr.Unsupported && sqlerr.CodeOf(err) != sqlerr.WrongState {
				return err
			}
		} else if r.outcome.Affected = s.count; s.canShare() {
			if r.outcome.Position, err = r.share(ctx, s); !errors.Is(err, errAlone) {
				return err
			}
		}
	}
	r.outcome.Position, err = r.underLock(ctx, n.Table, true, func(w hudi.Writer) (string, error) {
		if s == nil || n.ReadsTable || !s.suits(ctx, w.Table()) {
			again, err := n.Replan(ctx, w.Table())
			if err != nil {
				return "", err
			}
			if s, err = r.stage(ctx, again, spill); err != nil {
				return "", err
			}
		}
		r.outcome.Affected = s.count
		return r.commit(ctx, w, s.parts(), "")
	})
	return err
}

// suits reports whether rows that were staged for an earlier state of a table can be written to it now.
func (s *staged) suits(ctx context.Context, table hudi.Table) bool {
	schema, err := table.Schema(ctx, hudi.Cut{})
	return err == nil && reflect.DeepEqual(schema, s.Schema) && maps.Equal(table.Config().Properties, s.Table.Config().Properties)
}

// settleMode lets a hint choose the write mode of a table without commits.
func (r *run) settleMode(ctx context.Context, n *plan.Write) (*plan.Write, error) {
	if n.Mode == "" {
		return n, nil
	}
	var w hudi.Writer
	table := n.Table
	if _, inTransaction := r.session.Warehouse.(*transaction); !inTransaction {
		var err error
		if w, err = table.Lock(ctx, r.session.Options); err != nil {
			return nil, err
		}
		defer w.Close()
		table = w.Table() // the planned one may be remembered from before its mode was set
	}
	if full, err := table.StoresRowKinds(ctx); err != nil {
		return nil, err
	} else if full == (n.Mode == "full") {
		return n.Replan(ctx, table)
	}
	if w == nil || table.LatestPosition() != hudi.Start {
		return nil, sqlerr.New(sqlerr.WrongState, "%s is written in %s mode, which only the first statement outside a transaction can change; drop the hint changelog(%s)",
			table.Name(), map[string]string{"full": "UPSERT", "upsert": "FULL"}[n.Mode], n.Mode)
	}
	if err := w.SetProperties(ctx, map[string]string{"changelog.enabled": strconv.FormatBool(n.Mode == "full")}); err != nil {
		return nil, err
	}
	return n.Replan(ctx, w.Table())
}

// underLock runs a commit under a table's lock, and again after a compaction that it needs or a conflict with another engine.
// With services, the table's own follow a commit.
func (r *run) underLock(ctx context.Context, table hudi.Table, services bool, commit func(hudi.Writer) (string, error)) (position string, err error) {
	const attempts = 8
	for attempt := 1; ; attempt++ {
		var due []string
		position, err = func() (string, error) {
			w, err := table.Lock(ctx, r.session.Options)
			if err != nil {
				return "", err
			}
			defer w.Close()
			position, err := commit(w)
			if position != "" && services && !w.Stale() {
				due = r.serveLocked(ctx, w)
			}
			return position, err
		}()
		blocked, isBlocked := errors.AsType[mustCompact](err)
		switch {
		case err == nil:
			r.serveUnlocked(ctx, table, due)
			return position, nil
		case isBlocked && attempt < attempts:
			_, err = r.compact(ctx, table, r.session.Options, compaction{schedule: true, execute: true, only: blocked.groups})
		case isBlocked:
			err = sqlerr.New(sqlerr.WrongState, "the file group %s must be compacted first, and another engine's compaction has it; wait for that, or CALL rollback_to_instant", blocked.groups[0].FileID)
		case sqlerr.CodeOf(err) == sqlerr.Conflict && attempt < attempts && !errors.Is(err, errLost):
			time.Sleep(rand.N(time.Duration(attempt) * 10 * time.Millisecond))
			err = nil
		}
		if err != nil {
			return "", err
		}
	}
}

// errLost marks the conflict of a transaction, which trying again cannot mend.
var errLost = errors.New("run the transaction again")
