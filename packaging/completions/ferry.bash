# shellcheck shell=bash
# bash completion for ferry and chatcave, which work out the candidates themselves.

_ferry() {
    # shellcheck disable=SC2034 # _init_completion sets prev too.
    local cur prev words cword kind prefix name
    _init_completion -n '=:@' || return
    {
        read -r kind prefix
        cur=${cur#"$prefix"}
        while IFS=$'\t' read -r name _; do COMPREPLY+=("$name"); done
    } < <("${1/#\~/$HOME}" __complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)

    case $kind in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
    # Readline replaces only what follows an =, but an @ is part of its word, and hides a folder from it.
    if [[ $prefix == *@ ]]; then
        if [[ ${#COMPREPLY[@]} == 1 && -d ${COMPREPLY[0]} ]]; then
            COMPREPLY[0]+=/
            compopt -o nospace
        fi
        COMPREPLY=("${COMPREPLY[@]/#/@}")
    fi
}

complete -F _ferry ferry chatcave
