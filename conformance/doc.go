// Package conformance tests hudisql as its users meet it: through database/sql and the command.
package conformance
