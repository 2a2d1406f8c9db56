package driver

import (
	"runtime"
	"strings"
)

// calledByPool reports whether the call in progress came through a sql.DB or one of its transactions, and not
// through a sql.Conn or from code that holds the driver's connection itself.
//
// database/sql makes the same calls on a driver for db.Exec("USE x") as for a sql.Conn that runs it and is closed,
// yet the first must reach later statements and the second must not. Only the call stack tells them apart.
// It is read for the exported type's name alone, and holds that name under any wrapper of the driver.
func calledByPool() bool {
	const (
		anyFunction = "database/sql."
		connMethod  = "database/sql.(*Conn)."
	)
	var addresses [64]uintptr
	frames := runtime.CallersFrames(addresses[:runtime.Callers(0, addresses[:])])
	inPackage := false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case strings.HasPrefix(frame.Function, connMethod):
			return false
		case strings.HasPrefix(frame.Function, anyFunction):
			inPackage = true
		case inPackage:
			return true // this is the program's own call; what lies beyond it belongs to another statement
		}
	}
	return inPackage
}
