# docs/settings.md. A table's row becomes an item, whose cells are named after their columns.

function without_markup(text) {
    gsub(/\]\([^)]*\)|[`[]/, "", text)
    return text
}

function row(    cells, count, i) {
    count = split($0, cells, / *\| */)
    print ".TP\n" bold(cells[2])
    for (i = 3; i < count; i++)
        if (cells[i] != "")
            print plain(columns[i] ": " cells[i]) "\n.br"
}

{ $0 = without_markup($0) }

NR == 1 {
    begin_page("the variables that ckpt reads")
    heading("DESCRIPTION")
    next
}

sub(/^## /, "") { heading(toupper($0)); next }
/^\|-/ { in_table = 1; next }
/^\|/ && in_table { row(); next }
/^\|/ { split($0, columns, / *\| */); next }

{
    in_table = 0
    prose($0)
}

END { end_page() }
