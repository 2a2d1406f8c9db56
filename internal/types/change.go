package types

// A Change is one step of ALTER TABLE.
type Change struct {
	Action Action
	Path   []string // the column, and then the parts within it

	// Each of these is zero where nothing is said of it.
	Name               string
	Type               *Type
	Comment            *string
	Required, Optional bool
	First              bool
	After              string
	IfExists           bool
	// OnlyLimit says that the column stays as Hudi stores it, and at most its limit changes.
	OnlyLimit bool
}

// An Action is what a change does to its column.
type Action uint8

// The actions.
const (
	AddColumn Action = iota
	DropColumn
	AlterColumn
)
