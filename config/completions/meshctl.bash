# shellcheck shell=bash
# Commands and flags come from meshctl's own help.

_meshctl() {
	local word=$2 previous=$3 command=${COMP_WORDS[1]} choices
	if [[ $word == -* ]]; then
		((COMP_CWORD > 1)) || command=''
		choices=$(meshctl ${command:+"$command"} --help 2>/dev/null | grep -oE '^  (-.,)?--[a-z-]+')
		choices=${choices//-?,/}
	elif ((COMP_CWORD == 1)); then
		choices=$(meshctl --help | sed -nE 's/^  ([a-z]+) .*/\1/p')
	else
		case $command,$previous in
		*,--timeout | *,--seconds | *,--link) return ;;
		*,--since) choices='today yesterday' ;;
		*,--update | *,--file) compopt -o default && return ;;
		*,--as | *,--limit | *,--remove | discover,* | wait,* | drain,* | undrain,*) choices=$(compgen -A hostname) ;;
		env,env) choices='mpi ucx nccl nvme' ;;
		*) compopt -o default && return ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _meshctl meshctl
