# shellcheck shell=bash
# Completion for weft in bash. The program itself knows the commands, options, keys and values.

_weft() {
    local line=${COMP_LINE:0:COMP_POINT} offers
    local word=${line##*[[:space:]]}
    mapfile -t offers < <("${1/#\~/$HOME}" --complete "$line" 2>/dev/null)
    # Bash replaces only $2, which is what follows the last = or : of the word.
    COMPREPLY=("${offers[@]#"${word%"$2"}"}")
    # A fabric may be a file as well as a spec.
    if [[ ${offers[*]} == *: || ${offers[*]} == *': '* ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
    if [[ ${COMPREPLY[0]-} == *[=:.] ]]; then
        compopt -o nospace
    fi
}

complete -o default -F _weft weft
