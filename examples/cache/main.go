// Command cache keeps a map in step with the table prices (item STRING, price BIGINT), and saves it in a file.
// Stopped in any way and started again, it goes on from the last commit that it saved.
//
//	go run ./examples/cache /data/lake prices.json
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"

	"github.com/hudisql/hudisql/driver"
)

// A cache is saved in one piece, so its prices are always those of its position.
type cache struct {
	Position string
	Prices   map[string]int64
}

func newCache() *cache { return &cache{Position: "snapshot", Prices: map[string]int64{}} }

// follow applies changes until the context ends, and saves the cache after each commit.
func (c *cache) follow(ctx context.Context, db *sql.DB, file string) error {
	rows, err := db.QueryContext(ctx, `SELECT /*+ changelog(upsert) begin(?) follow */
		_row_kind, item, coalesce(price, 0), _position, _commit_end FROM prices`, c.Position)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		var kind, item string
		var price int64
		var commitEnd bool
		if err = rows.Scan(&kind, &item, &price, &c.Position, &commitEnd); kind == "-D" || kind == "-U" {
			delete(c.Prices, item)
		} else {
			c.Prices[item] = price
		}
		if err == nil && commitEnd {
			err = c.save(file)
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

func (c *cache) save(file string) error {
	content, err := json.Marshal(c)
	if err == nil {
		err = os.WriteFile(file+".new", content, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

func load(file string) (*cache, error) {
	c := newCache()
	content, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(content, c)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return c, err
}

func run(ctx context.Context, dsn, file string) error {
	c, err := load(file)
	if err != nil {
		return err
	}
	db, err := sql.Open("hudi", dsn)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	for {
		const cleaned = "72000"
		err := c.follow(ctx, db, file)
		if e, ok := errors.AsType[*driver.Error](err); !ok || e.Code != cleaned {
			return err
		}
		log.Printf("starting again from a snapshot: %v", err)
		c = newCache()
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: cache DSN FILE")
	}
	log.Fatal(run(context.Background(), os.Args[1], os.Args[2]))
}
