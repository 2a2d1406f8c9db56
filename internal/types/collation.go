package types

// A Collation says how a STRING compares. Of two that meet, the greater decides.
type Collation uint8

// The collations.
const (
	ByBytes       Collation = iota // that of every table's strings
	Caseless                       // that of information_schema's
	NamedCaseless                  // by COLLATE
	NamedByBytes
)

// Collated returns STRING with a collation.
func Collated(c Collation) *Type { return &Type{Kind: KindString, Collation: c} }

// IgnoresCase reports whether strings that differ only in case are equal.
func (c Collation) IgnoresCase() bool { return c == Caseless || c == NamedCaseless }
