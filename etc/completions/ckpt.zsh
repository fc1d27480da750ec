#compdef ckpt ckpt-request ckpt-restart ckptd
# Zsh completion for ckpt's commands. share/ckpt/candidates says what fits, and zsh quotes it.

local candidates=${functions_source[_ckpt]:A:h:h:h}/ckpt/candidates line
local current=${(Q)${:-$compstate[quote]$PREFIX$compstate[quote]}}
local -a lines described
lines=("${(@f)$($candidates "${(@Q)words[1,CURRENT-1]}" "$current")}")

case $lines[1] in
files) _files ;;
folders)
    compset -P '--[a-z-]##='
    _files -/
    ;;
command*)
    shift ${lines[1]#* } words
    (( CURRENT -= ${lines[1]#* } ))
    _normal
    ;;
*)
    # _describe reads NAME:MEANING, with backslashes as escapes.
    for line in "${(@)lines[2,-1]}"; do
        described+=("${${${line//\\/\\\\}//:/\\:}/$'\t'/:}")
    done
    _describe ckpt described
    ;;
esac
