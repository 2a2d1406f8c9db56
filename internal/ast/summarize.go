package ast

// Summarize is SUMMARIZE. That of a table has the query SELECT * FROM it.
type Summarize struct {
	At
	Query *Query
}
