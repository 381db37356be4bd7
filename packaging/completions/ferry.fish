# fish completion for ferry and chatcave, which work out the candidates themselves.

function __ferry_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l lines ($program __complete $words[2..] "$current" 2>/dev/null)
    or return
    set -l head (string split -m 1 ' ' -- $lines[1])
    set -l rest (string sub -s (math 1 + (string length -- "$head[2]")) -- "$current")
    set -l candidates $lines[2..]
    switch $head[1]
        case files
            # A command that has no completions of its own gets fish's for files.
            set candidates (complete -C "__ferry_files $rest")
        case folders
            set candidates (__fish_complete_directories "$rest" '')
    end
    string join \n -- "$head[2]"$candidates
end

# fish loads this file once under each name.
complete -c ferry -c chatcave -e
complete -c ferry -c chatcave -f -a '(__ferry_complete)'
