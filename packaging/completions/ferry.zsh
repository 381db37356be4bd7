#compdef ferry chatcave
# zsh completion for ferry and chatcave, which work out the candidates themselves.

local program=${(Q)words[1]}
local -a lines candidates
lines=("${(@f)$(${program/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
compset -P "${(b)${lines[1]#* }}"

case $lines[1] in
files*) _files ;;
folders*) _files -/ ;;
*)
    candidates=("${(@)${(@)lines[2,-1]}/$'\t'/:}")
    candidates=("${(@)candidates%:}")
    _describe argument candidates
    ;;
esac
