package shell

import (
	"bufio"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// pageRows is how many rows are aligned at once, so that a long result streams.
const pageRows = 1000

// A tablePrinter draws boxes, or writes Markdown.
type tablePrinter struct {
	out      *bufio.Writer
	columns  []column
	markdown bool
	page     []table.Row
	started  bool
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "`", "\\`", "[", `\[`, "<", `\<`, "&", `\&`, "~", `\~`)

func (p *tablePrinter) cell(content string) string {
	if content = printableLine(content); p.markdown {
		return markdownEscapes.Replace(content)
	}
	return content
}

func (p *tablePrinter) row(values []any) error {
	row := make(table.Row, len(values))
	for i, value := range values {
		if row[i] = "NULL"; value != nil {
			row[i] = p.cell(string(p.columns[i].appendText(nil, value)))
		}
	}
	if p.page = append(p.page, row); len(p.page) == pageRows {
		p.end()
	}
	_, err := p.out.Write(nil)
	return err
}

func (p *tablePrinter) pause() { p.end() }

func (p *tablePrinter) end() {
	if p.started && len(p.page) == 0 {
		return
	}
	header, rule := make(table.Row, len(p.columns)), make(table.Row, len(p.columns))
	var configs []table.ColumnConfig
	for i, c := range p.columns {
		if header[i], rule[i] = p.cell(c.name), "---"; c.isNumber() {
			rule[i], configs = "---:", append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
	}
	if p.markdown {
		if !p.started {
			p.page = append([]table.Row{header, rule}, p.page...)
		}
		for _, row := range p.page {
			for _, cell := range row {
				_, _ = p.out.WriteString("| " + cell.(string) + " ")
			}
			_, _ = p.out.WriteString("|\n")
		}
	} else {
		boxes := table.NewWriter()
		boxes.SetStyle(table.StyleLight)
		boxes.Style().Format.Header = text.FormatDefault
		boxes.SetColumnConfigs(configs)
		boxes.AppendHeader(header)
		boxes.AppendRows(p.page)
		_, _ = p.out.WriteString(boxes.Render() + "\n")
	}
	p.page, p.started = p.page[:0], true
}
