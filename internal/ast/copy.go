package ast

// Copy is COPY … TO.
type Copy struct{ At }
