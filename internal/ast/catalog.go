package ast

// ShowCatalog is one of MySQL's SHOW statements. What is in lower case, by one of its names: "tables", "table status", "index" and so on.
type ShowCatalog struct {
	At
	What         string
	Full, Global bool
	Table        *Name
	Database     string
	Like, Where  Expr
}

// CreateIndex is CREATE INDEX or DROP INDEX, which only have their names checked.
type CreateIndex struct {
	At
	Table   *Name
	Columns []string
}
