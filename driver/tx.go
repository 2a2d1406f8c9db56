package driver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/hudisql/hudisql/exec"
	"github.com/hudisql/hudisql/internal/client"
	"github.com/hudisql/hudisql/internal/handle"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// A tx is an open transaction of a connection.
type tx struct {
	plan.Transaction
	ctx      context.Context
	conn     *conn
	readOnly bool
	before   sessionState // a SET or a USE in it ends with it
}

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// BeginTx gives snapshot isolation, which is at least each of the weaker levels.
func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := sql.IsolationLevel(options.Isolation); level > sql.LevelSnapshot {
		return nil, publicError(sqlerr.New(sqlerr.Unsupported, "the isolation level %s is not supported; transactions have snapshot isolation", level), "")
	}
	if c.tx != nil {
		return nil, publicError(sqlerr.New(sqlerr.WrongState, "a transaction is open on this connection already; end it first"), "")
	}
	transaction := handle.OpenTransaction(exec.Begin(handle.OfSession(c.session(arguments{}))))
	c.tx = &tx{Transaction: transaction, ctx: ctx, conn: c, readOnly: options.ReadOnly, before: c.state}
	return c.tx, nil
}

func (t *tx) Commit() error {
	position, err := t.Transaction.Commit(t.ctx)
	t.before.lastPosition = cmp.Or(position, t.before.lastPosition)
	t.end()
	t.conn.connector.noteCommit(position)
	return publicError(err, "")
}

func (t *tx) Rollback() error {
	t.Transaction.Rollback()
	t.end()
	return nil
}

func (t *tx) end() {
	if client.From(t.ctx) != nil { // in MySQL, a SET or a USE outlasts the transaction
		t.before.settings, t.before.database = t.conn.state.settings, t.conn.state.database
	}
	t.conn.state, t.conn.tx = t.before, nil
}
