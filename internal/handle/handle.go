// Package handle carries what the layers share across their public signatures without publishing it.
// A handle has no exported field or method, and only this module can import the functions that open one.
package handle

import (
	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
)

// Warehouse is an open warehouse.
type Warehouse struct{ warehouse hudi.Warehouse }

// Statement is a parsed statement.
type Statement struct{ statement *ast.Parsed }

// Session is the settings that a statement runs under.
type Session struct{ session *plan.Session }

// Plan is a statement ready to run.
type Plan struct{ plan *plan.Plan }

// Result is a running statement.
type Result struct{ result plan.Result }

// Transaction is an open transaction.
type Transaction struct{ transaction plan.Transaction }

// OfTransaction wraps a transaction.
func OfTransaction(t plan.Transaction) Transaction { return Transaction{t} }

// OpenTransaction unwraps a transaction.
func OpenTransaction(h Transaction) plan.Transaction { return h.transaction }

// OfWarehouse wraps a warehouse.
func OfWarehouse(w hudi.Warehouse) Warehouse { return Warehouse{w} }

// OfStatement wraps a statement.
func OfStatement(s *ast.Parsed) Statement { return Statement{s} }

// OfSession wraps a session.
func OfSession(s *plan.Session) Session { return Session{s} }

// OfPlan wraps a plan.
func OfPlan(p *plan.Plan) Plan { return Plan{p} }

// OfResult wraps a result.
func OfResult(r plan.Result) Result { return Result{r} }

// OpenWarehouse unwraps a warehouse.
func OpenWarehouse(h Warehouse) hudi.Warehouse { return h.warehouse }

// OpenStatement unwraps a statement.
func OpenStatement(h Statement) *ast.Parsed { return h.statement }

// OpenSession unwraps a session.
func OpenSession(h Session) *plan.Session { return h.session }

// OpenPlan unwraps a plan.
func OpenPlan(h Plan) *plan.Plan { return h.plan }

// OpenResult unwraps a result.
func OpenResult(h Result) plan.Result { return h.result }

// Access is how a warehouse reaches its files.
type Access struct{ access hudi.Access }

// OfAccess wraps the settings of a warehouse.
func OfAccess(a hudi.Access) Access { return Access{a} }

// OpenAccess unwraps the settings of a warehouse.
func OpenAccess(h Access) hudi.Access { return h.access }
