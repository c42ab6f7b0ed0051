# Bash completion for episim. It reads the commands and options from the program's own help.

# _episim_offer TYPED WORDS
_episim_offer() {
    local word
    for word in $2; do
        [[ $word != "$1"* ]] || COMPREPLY+=("$word")
    done
}

_episim_commands() {
    "$1" --help 2>/dev/null | sed -n '/^Commands:$/,/^$/s/^  \([^ ]*\).*/\1/p'
}

# Each line is "-n, --replicas N" or "--exact".
_episim_options() {
    "$1" help "$2" 2>/dev/null |
        sed -En '/^Options:$/,/^$/s/^(  (-., )|      )(--[^ ]+( [^ ]+)?).*/\2\3/p'
}

# _episim_offer_value TYPED NAME, where NAME is what the help calls the value.
_episim_offer_value() {
    case $2 in
    FILE*) return ;;
    DEVICE) _episim_offer "$1" 'auto cpu gpu all' ;;
    *\|*) _episim_offer "$1" "$(tr '|' '\n' <<<"$2" | grep -v '[[:upper:]]')" ;;
    esac
    compopt +o default 2>/dev/null
}

# Offering nothing leaves it to the shell, which offers files.
_episim() {
    local program=${1/#\~\//$HOME/} typed=$2 previous=$3 command=${COMP_WORDS[1]} options value
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _episim_offer "$typed" "$(_episim_commands "$program") help --help --version"
        return
    elif [[ $command == help ]]; then
        _episim_offer "$typed" "$(_episim_commands "$program")"
        return
    fi
    # The shell splits --method=tau into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    options=$(_episim_options "$program" "$command")
    value=$(awk -v name="$previous" '($1 == name "," || $(NF - 1) == name) && $NF !~ /^-/ {
        print $NF }' <<<"$options")
    if [[ $value ]]; then
        _episim_offer_value "$typed" "$value"
    elif [[ $typed == -* ]]; then
        _episim_offer "$typed" "$(grep -o -e '--[^ ]*' <<<"$options")"
    elif [[ $command == example ]]; then
        _episim_offer "$typed" "$("$program" example | sed -n 's/^\([a-z0-9_]*\)  .*/\1/p')"
    fi
}

complete -o default -F _episim episim episim-mpi
