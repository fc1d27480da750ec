# Bash completion for ckpt's commands. share/ckpt/candidates says what fits; this file handles
# the quoting.
# shellcheck shell=bash

# Splits the line before the cursor into `words`, without their quoting, and leaves a quote that is
# still open in `quote`. COMP_WORDS will not do, as it is also split at @, : and =.
_ckpt_split() {
    local line=${COMP_LINE:0:COMP_POINT} i c word='' begun=''
    for ((i = 0; i < ${#line}; i++)); do
        c=${line:i:1}
        if [[ $c == "$quote" ]]; then
            quote=
        elif [[ $c == \\ && (! $quote || $quote == \" && ${line:i+1:1} == [\\\"\$\`]) ]]; then
            i=$((i + 1))
            word+=${line:i:1} begun=yes
        elif [[ ! $quote && $c == [\'\"] ]]; then
            quote=$c begun=yes
        elif [[ $quote || $c != [[:space:]] ]]; then
            word+=$c begun=yes
        elif [[ $begun ]]; then
            words+=("$word")
            word='' begun=''
        fi
    done
    words+=("$word")
}

# Offers what is typed and the rest of a candidate, quoted to suit. Inside quotes, the rest steps out
# of them and back in, so that one kind of escape serves.
_ckpt_offer() {
    local typed=$1 rest=$2 escaped=
    [[ $rest ]] && printf -v escaped %q "$rest"
    [[ $quote && $escaped != "$rest" ]] && escaped=$quote$escaped$quote$quote
    COMPREPLY+=("$typed$escaped")
}

_ckpt_words() {
    local typed=$1 candidate
    # Candidates that part at an escaped character leave its backslash on the line.
    [[ ! $quote && $typed =~ (^|[^\\])(\\\\)*\\$ ]] && typed=${typed%?}
    while IFS=$'\t' read -r candidate _; do
        [[ $candidate == "${words[-1]}"* ]] && _ckpt_offer "$typed" "${candidate#"${words[-1]}"}"
    done
}

# bash-completion knows how to complete another command's line. Without it, offer programs and files.
_ckpt_command() {
    local i
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]] && declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
            return
        fi
    done
    compopt -o default
    [[ $1 == $((${#words[@]} - 1)) ]] && _ckpt_words "$2" < <(compgen -c -- "${words[-1]}")
}

_ckpt() {
    local words=() quote='' kind start
    COMPREPLY=()
    _ckpt_split
    {
        read -r kind start
        case $kind in
        words) _ckpt_words "$2" ;;
        files) compopt -o default ;;
        folders) compopt -o dirnames ;;
        command) _ckpt_command "$start" "$2" ;;
        esac
    } < <("$_ckpt_candidates" "${words[@]}")
}

_ckpt_candidates=$(realpath -m "${BASH_SOURCE[0]}/../../../ckpt/candidates")
complete -F _ckpt ckpt ckpt-request ckpt-restart ckptd
