// Package shell runs scripts of SQL through database/sql, and prints their rows.
package shell

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hudisql/hudisql/driver"
	"github.com/hudisql/hudisql/internal/following"
	"github.com/hudisql/hudisql/sqlparse"
)

// maxStatement is the driver's limit, with room for it to be the one that refuses.
const maxStatement = 65 << 20

// A Shell is one session. Rows go to Out, and all else to Log.
type Shell struct {
	Out, Log io.Writer
	Format   Format
	// Prompt says that a person is typing: they are prompted, and a failed statement does not end the session.
	Prompt bool

	conn *sql.Conn
	tx   *sql.Tx
	// Where the next statement begins in the script.
	line, column int
}

// Run runs the statements of a script as they arrive, and stops at the first that fails.
func (s *Shell) Run(ctx context.Context, db *sql.DB, script io.Reader) (err error) {
	if s.conn, err = db.Conn(ctx); err != nil {
		return err
	}
	s.line, s.column = 1, 1
	err = s.readAll(ctx, bufio.NewReaderSize(decoded(script), 1<<20))
	if s.tx != nil {
		err = errors.Join(cmp.Or(err, errors.New("the script ended inside a transaction, which was rolled back; end it with COMMIT")), s.endTransaction(false))
	}
	return errors.Join(err, s.conn.Close())
}

// decoded reads UTF-8, or UTF-16 after its byte-order mark, which is how some Windows programs save text.
func decoded(script io.Reader) io.Reader {
	return transform.NewReader(script, unicode.BOMOverride(transform.Nop))
}

func (s *Shell) readAll(ctx context.Context, script *bufio.Reader) error {
	var pending strings.Builder
	// A semicolon inside a long string is worth another look only once the text has grown, or input pauses.
	lookAgainAt, unseen := 0, false
	for done := false; !done; {
		if s.Prompt {
			s.logf("%s", map[bool]string{true: "hudisql> ", false: "      -> "}[strings.TrimSpace(pending.String()) == ""])
		}
		line, err := script.ReadSlice('\n')
		if done = errors.Is(err, io.EOF); err != nil && !done && !errors.Is(err, bufio.ErrBufferFull) {
			return fmt.Errorf("reading the statements: %w", err)
		}
		pending.Write(line)
		unseen, done = unseen || bytes.ContainsRune(line, ';'), done || pending.Len() > maxStatement
		if !done && (!unseen || pending.Len() < lookAgainAt && script.Buffered() > 0) {
			continue
		}
		text := pending.String()
		for statement, rest, found := sqlparse.Cut(text); found || done && text != ""; statement, rest, found = sqlparse.Cut(text) {
			if err := s.locate(s.execute(ctx, statement), statement); err != nil && (!s.Prompt || ctx.Err() != nil) {
				return err
			} else if err != nil {
				s.logf("%s\n", Printable(err.Error()))
			}
			text = rest
		}
		if lookAgainAt, unseen = 2*len(text), false; len(text) < pending.Len() {
			pending.Reset()
			pending.WriteString(text)
		}
	}
	return nil
}

func (s *Shell) logf(format string, args ...any) { _, _ = fmt.Fprintf(s.Log, format, args...) }

// locate moves an error's place from its statement to the script, and steps past the statement.
func (s *Shell) locate(err error, statement string) error {
	if e, ok := errors.AsType[*driver.Error](err); ok && e.Line > 0 && !s.Prompt {
		if e.Line == 1 {
			e.Column += s.column - 1
		}
		e.Line += s.line - 1
	}
	if last := strings.LastIndex(statement, "\n"); last >= 0 {
		s.line, s.column, statement = s.line+strings.Count(statement, "\n"), 1, statement[last+1:]
	}
	s.column += utf8.RuneCountInString(statement) + 1
	return err
}

func (s *Shell) execute(ctx context.Context, statement string) error {
	var session interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	} = s.conn
	if s.tx != nil {
		session = s.tx
	}
	switch verb := sqlparse.Verb(statement); verb {
	case "":
		return nil
	case "begin", "start", "commit", "rollback":
		if _, err := sqlparse.Parse(statement); err == nil {
			return s.transact(ctx, verb)
		}
	case "insert", "update", "delete":
		result, err := session.ExecContext(ctx, statement)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		s.logf("%s affected\n", rowCount(n))
		return err
	}
	ctx, follows := following.Watch(ctx)
	rows, err := session.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	return s.print(rows, follows())
}

func (s *Shell) transact(ctx context.Context, verb string) (err error) {
	switch starts := verb == "begin" || verb == "start"; {
	case starts && s.tx == nil:
		s.tx, err = s.conn.BeginTx(ctx, nil)
		return err
	case starts:
		return errors.New("a transaction is open already; COMMIT or ROLLBACK it first")
	case s.tx == nil:
		return errors.New("no transaction is open; start one with BEGIN")
	}
	return s.endTransaction(verb == "commit")
}

func (s *Shell) endTransaction(commit bool) error {
	tx := s.tx
	if s.tx = nil; commit {
		return tx.Commit()
	}
	return tx.Rollback()
}

func rowCount(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}
