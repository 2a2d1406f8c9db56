package driver

import (
	"cmp"
	"context"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"

	"github.com/hudisql/hudisql/exec"
	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/client"
	"github.com/hudisql/hudisql/internal/exchange"
	"github.com/hudisql/hudisql/internal/handle"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/planner"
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

// An outcome is what a statement gives: rows, or a count of those it changed.
type outcome struct {
	rows     plan.Result // nil for a statement that has none
	affected int64
}

func (c *conn) session(args arguments) *plan.Session {
	s := c.state
	shared, _ := c.connector.lastPosition.Load().(string)
	session := &plan.Session{
		Warehouse: c.connector.warehouse, Database: s.database, ReadOnly: s.readOnly, Threads: s.threads, Zone: s.zone,
		Memory: c.connector.memory, TempDir: s.tempDir, Options: s.options, Queues: &c.connector.queues,
		LastPosition: cmp.Or(s.lastPosition, shared), Arguments: args.positional, NamedArguments: args.named,
		Optimize: s.optimizer, BatchRows: s.batchRows, DefaultZone: c.connector.settings.zone,
	}
	if c.tx != nil {
		session.Warehouse, session.ReadOnly = c.tx.Transaction, s.readOnly || c.tx.readOnly
	}
	return session
}

// run starts a query, or runs any other statement to its end.
func (c *conn) run(ctx context.Context, statement handle.Statement, args arguments) (out outcome, err error) {
	defer sqlerr.Recover(&err)
	if err := ctx.Err(); err != nil {
		return out, err
	}
	switch s := handle.OpenStatement(statement).Statement.(type) {
	case *ast.Set:
		listing, err := c.set(s)
		if listing != nil {
			return c.start(ctx, handle.OfPlan(&plan.Plan{Root: listing, Session: c.session(args)}))
		}
		return out, sqlerr.Place(s.Pos(), err)
	case *ast.Use:
		if !strings.EqualFold(s.Database, client.InformationSchema) {
			_, err = c.connector.warehouse.Tables(ctx, s.Database)
		}
		if err == nil {
			c.state.database = s.Database
		}
		return out, sqlerr.Place(s.Pos(), err)
	case *ast.Begin:
		return out, refuseTransaction(s, "begin")
	case *ast.Transaction:
		return out, refuseTransaction(s, s.Verb)
	}
	ctx = exchange.ForStatement(ctx)
	planned, err := planner.Plan(ctx, statement, handle.OfSession(c.session(args)))
	if err != nil {
		return out, err
	}
	if set, ok := handle.OpenPlan(planned).Root.(*plan.SetVariables); ok {
		return out, c.setVariables(ctx, set)
	}
	return c.start(ctx, planned)
}

func refuseTransaction(at ast.Node, verb string) error {
	return sqlerr.At(at.Pos(), sqlerr.Unsupported, "%s is refused as SQL, since a pool would scatter the transaction over its connections; use sql.DB.BeginTx", strings.ToUpper(verb))
}

func (c *conn) start(ctx context.Context, planned handle.Plan) (out outcome, err error) {
	started, err := exec.Start(ctx, planned)
	if err != nil {
		return out, err
	}
	result := handle.OpenResult(started)
	if result.Fields() != nil {
		out.rows = result
	}
	out.affected, c.state.lastPosition = result.Outcome().Affected, cmp.Or(result.Outcome().Position, c.state.lastPosition)
	c.connector.noteCommit(result.Outcome().Position)
	return out, nil
}

// set changes a setting, or lists one or all.
func (c *conn) set(s *ast.Set) (*plan.Values, error) {
	if s.Value != nil {
		changed, err := c.state.with(s.Key, *s.Value, false)
		if err == nil {
			c.state.settings = changed
		}
		return nil, err
	}
	values := maps.Clone(c.state.options)
	for key, known := range knownSettings {
		values[key] = known.get(&c.state.settings)
	}
	if _, err := lookUpSetting(s.Key); s.Key != "" && !strings.HasPrefix(s.Key, "hoodie.") && err != nil {
		return nil, err
	}
	listing := plan.Listing("key, value")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if s.Key == "" || strings.EqualFold(s.Key, key) {
			listing.Add(key, values[key])
		}
	}
	return listing, nil
}
