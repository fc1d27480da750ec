# A command's --help: its usage, a summary, then paragraphs, and lists of options or commands.

function item(term, meaning) {
    items = items ".TP\n" bold(term) "\n" plain(meaning) "\n"
}

NR == 1 {
    usage = substr($0, length("Usage: ") + 1)
    next
}

NR == 2 {
    begin_page($0)
    match(usage, /^[a-z -]*[a-z]/)
    print ".SH SYNOPSIS\n" bold(substr(usage, 1, RLENGTH)) plain(substr(usage, RLENGTH + 1))
    heading("DESCRIPTION")
    prose($0)
    next
}

/^(Options|Help options|Commands):$/ {
    list = /Commands/ ? "COMMANDS" : "OPTIONS"
    listing = 1
    next
}

listing && match($0, /^ +(-., )?--[a-z-]+([ =][A-Z]+ )?/) ||
listing && list == "COMMANDS" && match($0, /^ +[a-z]+/) {
    term = substr($0, 1, RLENGTH)
    meaning = substr($0, RLENGTH + 1)
    gsub(/^ +| +$/, "", term)
    sub(/^ +/, "", meaning)
    item(term, meaning)
    next
}

listing && sub(/^ +/, "") {
    items = items plain($0) "\n"
    next
}

{
    listing = 0
    prose($0)
}

END {
    heading(list)
    printf "%s", items
    end_page()
}
