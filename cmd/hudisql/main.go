// Command hudisql runs SQL on Apache Hudi tables.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	_ "time/tzdata" // zones work on machines that have none installed

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	_ "github.com/hudisql/hudisql/driver"
	"github.com/hudisql/hudisql/internal/shell"
)

// A failure is an error in running statements. Any other error is bad usage.
type failure struct{ error }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal cancels the statement, and a second ends the process.
	context.AfterFunc(ctx, stop)
	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, shell.Printable(err.Error()))
	if errors.As(err, new(failure)) {
		os.Exit(1)
	}
	fmt.Fprintln(os.Stderr, "Run hudisql --help for usage.")
	os.Exit(2)
}

// The settings that are also flags, with - for _.
var settingFlags = map[string]string{
	"threads":       "threads for one statement (default: every core)",
	"memory_limit":  "memory for all statements, such as 2GB (default: half of what there is)",
	"temp_dir":      "folder for the rows that do not fit in memory",
	"time_zone":     "zone in which timestamps are read and shown (default UTC)",
	"timeline_zone": "zone of the clocks that write a table with a LOCAL timeline",
	"read_only":     "refuse every write",
	"confine":       "refuse every path outside the warehouse",
}

func rootCommand() *cobra.Command {
	var commands []string
	var file, format string
	root := &cobra.Command{
		Use:   "hudisql [DSN]",
		Short: "Run SQL on Apache Hudi tables",
		Long:  "Runs SQL on the Apache Hudi tables in a folder, by default the current one.\nThe statements come from -c, from -f or from standard input.",
		Example: `  hudisql demo
  hudisql /data/lake -c 'SHOW TABLES'
  hudisql /data/lake --format csv -c "SELECT /*+ changelog(upsert) begin('2025-07-17') */ * FROM orders"
  hudisql /data/lake < report.sql`,
		Args: cobra.MaximumNArgs(1), Version: version(), SilenceErrors: true, SilenceUsage: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(shell.Formats, shell.Format(format)) {
				return fmt.Errorf("unknown format %q; choose among %v", format, shell.Formats)
			}
			sh := &shell.Shell{Out: os.Stdout, Log: os.Stderr, Format: shell.Format(format)}
			var script io.Reader = os.Stdin
			switch {
			case commands != nil:
				script = strings.NewReader(strings.Join(commands, "\n;"))
			case file != "" && file != "-":
				opened, err := os.Open(file)
				if err != nil {
					return err
				}
				defer func() { _ = opened.Close() }()
				script = opened
			default:
				sh.Prompt = term.IsTerminal(int(os.Stdin.Fd()))
			}
			db, err := sql.Open("hudi", withSettings(append(args, ".")[0], cmd.Flags()))
			if err != nil {
				return err
			}
			if err = boundHeap(cmd.Context(), db); err == nil {
				err = sh.Run(cmd.Context(), db, interruptible(cmd.Context(), script))
			}
			return failed(errors.Join(err, db.Close()))
		},
	}
	flags := root.Flags()
	flags.StringArrayVarP(&commands, "command", "c", nil, "run these statements, and stop at the first error")
	flags.StringVarP(&file, "file", "f", "", "run the statements in this file, and stop at the first error")
	flags.StringVar(&format, "format", "table", "table, csv, jsonl, json or markdown")
	root.MarkFlagsMutuallyExclusive("command", "file")
	for setting, help := range settingFlags {
		if name := strings.ReplaceAll(setting, "_", "-"); setting == "read_only" || setting == "confine" {
			flags.Bool(name, false, help)
		} else {
			flags.String(name, "", help)
		}
	}
	root.AddCommand(&cobra.Command{
		Use: "demo [DIR]", Short: "Build the orders example, in DIR if given, and walk through every read", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return failed(shell.Demo(cmd.Context(), append(args, "")[0], os.Stdout))
		},
	})
	root.AddCommand(serveCommand())
	return root
}

// withSettings adds the flags that were given to a DSN, where they come last and so prevail.
func withSettings(dsn string, flags *pflag.FlagSet) string {
	flags.Visit(func(flag *pflag.Flag) {
		if setting := strings.ReplaceAll(flag.Name, "-", "_"); settingFlags[setting] != "" {
			separator := map[bool]string{false: "?", true: "&"}[strings.Contains(dsn, "?")]
			dsn += separator + setting + "=" + strings.ReplaceAll(url.QueryEscape(flag.Value.String()), "+", "%20")
		}
	})
	return dsn
}

// interruptible lets a signal end the wait for input.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, input)
		w.CloseWithError(err)
	}()
	return r
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
