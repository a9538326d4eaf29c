# Completion of the pfw tools for bash 4.4 and later. Each tool finds its own candidates; they can
# come from a trace, so nothing here evaluates one.

# Splits a command line into words, without their quotes. Leaves in quote the one that is still
# open, and in kept how much of the last word readline will not replace.
_pfw_split() {
    local line=$1 word='' started='' letter i
    words=() quote='' kept=0
    for ((i = 0; i < ${#line}; i++)); do
        letter=${line:i:1}
        if [[ $letter == "$quote" ]]; then
            quote=''
        elif [[ $letter == \\ && $quote != "'" ]]; then
            word+=${line:++i:1} started=yes
        elif [[ $quote ]]; then
            word+=$letter
        elif [[ $letter == [\'\"] ]]; then
            quote=$letter started=yes kept=${#word}
        elif [[ $letter == [[:space:]] ]]; then
            [[ $started ]] && words+=("$word")
            word='' started='' kept=0
        else
            word+=$letter started=yes
            [[ $letter == [=:] && $COMP_WORDBREAKS == *"$letter"* ]] && kept=${#word}
        fi
    done
    words+=("$word")
}

_pfw() {
    local words quote kept after lines candidate
    _pfw_split "${COMP_LINE:COMP_POINT}"
    after=("${words[@]}")
    _pfw_split "${COMP_LINE:0:COMP_POINT}"
    words=("${words[0]}" --complete "${words[@]:1}" "${after[@]}")
    mapfile -t lines < <(PFW_WORDS_AFTER_CURSOR=${#after[@]} "${words[@]/#\~\//$HOME/}" 2>/dev/null)

    COMPREPLY=()
    for candidate in "${lines[@]:1}"; do
        candidate=${candidate:kept}
        if [[ $quote ]]; then
            [[ $candidate == *[\'\"\\\$\`!]* ]] && continue
        else
            printf -v candidate %q "$candidate"
            candidate=${candidate//\\,/,}
        fi
        COMPREPLY+=("$candidate")
    done

    [[ ${lines[0]} == files ]] && compopt -o default 2>/dev/null
    [[ ${COMPREPLY[0]} == *[:.\(] ]] && compopt -o nospace 2>/dev/null
    return 0
}

complete -F _pfw pfw pfw-index pfw-query pfw-report pfw-view pfw-import pfw-prv pfw-mpi
