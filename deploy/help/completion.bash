# shellcheck shell=bash
# Completes veingate's commands and options from what its --help says, so there is no list to keep.

_veingate_commands() {
    "$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+( [a-z]+)?) .*/\1/p'
}

_veingate_options() {
    "$@" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p'
}

_veingate() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 at word command="" commands choices words
    [[ $previous == --site ]] && mapfile -t COMPREPLY < <(compgen -d -- "$current") && compopt -o filenames 2>/dev/null
    [[ $previous == --site || $previous == = ]] && return 0

    commands=$(_veingate_commands "$program")
    for ((at = 1; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        [[ $word == -* || $word == = || ${COMP_WORDS[at - 1]} =~ ^(--site|=)$ ]] && continue
        grep -qxF -- "$command" <<<"$commands" || command+=${command:+ }$word
    done

    if grep -qxF -- "$command" <<<"$commands"; then
        # Anything but an option is left to the shell, which offers files.
        [[ $current == -* ]] || return 0
        read -ra words <<<"$command"
        choices=$(_veingate_options "$program" "${words[@]}")
    elif [[ -z $command && $current == -* ]]; then
        choices="--site --json --help --version"
    else
        choices=$(awk -v family="$command" 'family == "" {print $1} $1 == family {print $2}' <<<"$commands" | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _veingate veingate
