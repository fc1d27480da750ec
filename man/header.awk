# A public header. Its first comment is the description, "---- Title" starts a section, and any
# other comment at the margin explains the declarations below it, which the page shows first.

function explain(text,    lines, count, i) {
    count = split(text, lines, "\n")
    for (i = 1; i <= count; i++)
        prose(lines[i])
    end_paragraph()
}

function end_entry() {
    if (code != "")
        printf ".PP\n.EX\n%s.EE\n", code
    if (comment != "") {
        print ".RS 4"
        explain(comment)
        print ".RE"
    }
    code = comment = ""
}

function describe_library(    summary) {
    summary = comment
    gsub(/\n/, " ", summary)
    sub("^ *(" name ": )?", "", summary)
    sub(/\. .*/, "", summary)
    begin_page(summary)
    print ".SH SYNOPSIS\n" bold("#include <" name ".h>")
    heading("DESCRIPTION")
    explain(comment)
    described = 1
}

function end_comment() {
    if (!described)
        describe_library()
    else if (title != "") {
        heading(toupper(title))
        explain(comment)
    } else
        return
    comment = title = ""
}

/^\/\*/ {
    end_entry()
    in_comment = 1
}

in_comment {
    in_comment = !sub(/ *\*\/$/, "")
    sub(/^[\/ ]\* ?/, "")
    if (sub(/^---- /, "")) {
        sub(/ -+$/, "")
        title = $0
    } else
        comment = comment $0 "\n"
    if (!in_comment)
        end_comment()
    next
}

# The page shows what C sees, less the plumbing and the bodies of inline functions.
/^#ifdef __cplusplus|^\{$/ { hidden = 1 }
hidden { hidden = !/^(#else|#endif)/ && !(inline && /^\}$/); next }
/^#(ifndef|endif|include|define CKPT_(API|([A-Z]+_)?H$))/ { next }

/^$/ {
    end_entry()
    next
}

{
    if (/^[^ ]/) {
        inline = /^static inline/
        exported = sub(/^CKPT_API /, "")
    } else if (exported)
        $0 = substr($0, length("CKPT_API ") + 1)
    code = code plain($0) "\n"
}

END {
    end_entry()
    end_page()
}
