package driver

import (
	"context"
	"database/sql/driver"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/sqlparse"
)

// A conn is a session. database/sql uses it from one goroutine at a time.
type conn struct {
	connector *Connector
	state     sessionState
	tx        *tx
}

// sessionState is what SET, USE and a commit change.
type sessionState struct {
	settings
	database     string
	lastPosition string
}

var _ interface {
	driver.ConnPrepareContext
	driver.ConnBeginTx
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

func (c *conn) reset() {
	c.state = sessionState{settings: c.connector.settings, database: hudi.DefaultDatabase}
}

// ResetSession keeps a SET or a USE from reaching the pool's next user.
func (c *conn) ResetSession(context.Context) error {
	c.reset()
	return nil
}

func (c *conn) IsValid() bool { return true }

func (c *conn) Close() error {
	if c.tx != nil {
		return c.tx.Rollback()
	}
	return nil
}

// Ping checks that the warehouse can be listed. One that does not exist yet can: the first write creates it.
func (c *conn) Ping(ctx context.Context) error {
	_, err := c.connector.warehouse.Databases(ctx)
	return publicError(err, "")
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	s, err := c.prepare(query)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// prepare only parses. A statement is planned each time, against the latest commit.
func (c *conn) prepare(text string) (*stmt, error) {
	statements, err := sqlparse.Parse(text)
	if err == nil && len(statements) == 0 {
		err = sqlerr.New(sqlerr.Syntax, "the SQL text holds no statement")
	}
	return &stmt{conn: c, text: text, statements: statements}, publicError(err, text)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.prepare(query)
	if err != nil {
		return nil, err
	}
	return s.QueryContext(ctx, args)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.prepare(query)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}
