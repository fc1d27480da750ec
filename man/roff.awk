# What the three formats share. Each page gets `name`, `section`, `version` and `related`.

# Text that roff prints as it stands, so that flags and quotes can be pasted into a shell.
function plain(text,    i, c, result) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in ESCAPED ? ESCAPED[c] : c)
    }
    return (text ~ /^\./ ? "\\&" : "") result
}

function bold(text) {
    return "\\fB" plain(text) "\\fR"
}

function begin_page(summary) {
    print ".TH " toupper(name) " " section " \"\" \"ckpt " version "\" \"ckpt manual\""
    print ".nr HY 0\n.nh\n.ad l\n.SH NAME"
    sub(/\.$/, "", summary)
    print name " \\- " plain(tolower(substr(summary, 1, 1)) substr(summary, 2))
}

function end_paragraph() {
    if (paragraph == "literal")
        print ".EE"
    paragraph = ""
}

# One line of running text. An indented one keeps its layout, and "- " starts an item of a list.
function prose(line,    kind) {
    if (sub(/^- /, "", line)) {
        end_paragraph()
        print ".IP \\(bu 2"
        paragraph = "item"
    } else if (line == "") {
        return end_paragraph()
    } else if (paragraph == "item") {
        sub(/^ +/, "", line)
    } else if ((kind = line ~ /^ / ? "literal" : "text") != paragraph) {
        end_paragraph()
        print kind == "literal" ? ".PP\n.EX" : ".PP"
        paragraph = kind
    }
    print plain(line)
}

function heading(title) {
    end_paragraph()
    print ".SH " title
}

function end_page(    pages, count, i) {
    heading("SEE ALSO")
    sub(name "\\(" section "\\) ?", "", related)
    count = split(related, pages, " ")
    for (i = 1; i <= count; i++) {
        sub(/\(/, " (", pages[i])
        print ".BR " plain(pages[i]) (i < count ? "," : "")
    }
    print ".PP\nThe whole manual is in\n.I share/doc/ckpt\nunder the prefix where ckpt is installed."
}

BEGIN {
    ESCAPED["\\"] = "\\e"
    ESCAPED["-"] = "\\-"
    ESCAPED["'"] = "\\(aq"
    ESCAPED["`"] = "\\(ga"
    ESCAPED["^"] = "\\(ha"
    ESCAPED["~"] = "\\(ti"
}
