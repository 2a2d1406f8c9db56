package driver

import (
	"context"
	"database/sql/driver"

	"github.com/hudisql/hudisql/exec"
	"github.com/hudisql/hudisql/internal/handle"
	"github.com/hudisql/hudisql/planner"
)

func (c *conn) execute(ctx context.Context, statement handle.Statement, args arguments) (out outcome, err error) {
	planned, err := planner.Plan(ctx, statement, handle.OfSession(c.session(args)))
	if err != nil {
		return out, err
	}
	return outcome{rows: handle.OpenResult(exec.Start(ctx, planned))}, nil
}
func (c *conn) Begin() (driver.Tx, error)                                          { return nil, nil }
func (c *conn) BeginTx(ctx context.Context, o driver.TxOptions) (driver.Tx, error) { return nil, nil }
