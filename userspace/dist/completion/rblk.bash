# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Completion for rblk(8). Commands and options come from the tool's own help.

# _rblk_names exports|volumes|pools: those that are up, and those that have a file
_rblk_names()
{
	local path

	for path in "/etc/rblk/$1"/*.conf; do
		[[ ! -e $path ]] || basename "$path" .conf
	done
	if [[ $1 != volumes ]]; then
		ls "/sys/kernel/config/rblk/$1"
	else
		cat /sys/class/rblk/volume*/name
	fi 2>/dev/null
}

# _rblk_words WORD...: offers those that start with the caller's $current
_rblk_words()
{
	local word

	# Not compgen -W, which would expand them
	for word; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$word")
	done
}

# _rblk_lines COMMAND...: likewise for the lines that it prints
_rblk_lines()
{
	local -a lines

	mapfile -t lines < <("$@")
	_rblk_words "${lines[@]}"
}

_rblk_files()
{
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -f -- "$current")
}

# _rblk_value OPTION VALUE_NAME
_rblk_value()
{
	case $1:$2 in
	--key:*)
		_rblk_files
		_rblk_words none
		;;
	*:FILE | *:DIR)		_rblk_files ;;
	--export:* | --volume:* | --pool:*)
				_rblk_lines _rblk_names "${1#--}s" ;;
	--allow:*)		_rblk_words any ;;
	--lease:*)		_rblk_words none ;;
	--tape:*)		_rblk_words lto{5..10} ;;
	--cache:*)		_rblk_words auto none ;;
	--type:*)		_rblk_words ext4 xfs ;;
	--destroy:*)		_rblk_words own any ;;
	esac
}

# _rblk_operand COMMAND NUMBER
_rblk_operand()
{
	case $1:$2 in
	export:2 | shield:1 | "pool add:3")
		current=${current:-/dev/}
		_rblk_files
		;;
	unexport:1 | evict:1 | snapshot:1 | resize:1 | destroy:1)
		_rblk_lines _rblk_names exports
		;;
	unfence:1)
		_rblk_lines grep -s . /sys/kernel/config/rblk/fenced
		;;
	fence:1)
		_rblk_lines grep -hs . /sys/class/rblk_target/*/host
		;;
	pool:1)
		_rblk_words add remove
		;;
	"pool remove:2")
		_rblk_lines _rblk_names pools
		;;
	scratch:*)
		_rblk_files
		;;
	detach:1 | check:1)
		if [[ $current == */* ]]; then
			_rblk_files
		else
			_rblk_lines _rblk_names volumes
		fi
		;;
	set:1 | status:1)
		_rblk_lines _rblk_names exports
		_rblk_lines _rblk_names volumes
		;;
	set:*)
		compopt -o nospace 2>/dev/null
		_rblk_lines sed -n 's/^  \([a-z_]*=\).*/\1/p' <<<"$help"
		;;
	shutdown:1)
		_rblk_words begin volumes exports
		;;
	esac
}

# _rblk_value_name OPTION: prints what the caller's $help calls its value, if it takes one
_rblk_value_name()
{
	[[ $help =~ $'\n'\ \ "$1"\ ([^ ]+) ]] && echo "${BASH_REMATCH[1]}"
}

_rblk()
{
	local current=$2 previous=$3 command=${COMP_WORDS[1]} help value_name number=1 i

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		help=$("$1" --help 2>/dev/null)
		_rblk_lines sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help"
		_rblk_words --help --version
		return
	fi

	[[ $command != pool ]] || ((COMP_CWORD == 2)) || command+=" ${COMP_WORDS[2]}"
	# shellcheck disable=SC2086 # one word, or two
	help=$("$1" $command --help 2>/dev/null)
	if value_name=$(_rblk_value_name "$previous"); then
		_rblk_value "$previous" "$value_name"
	elif [[ $current == -* ]]; then
		_rblk_lines sed -n 's/^  \(-h, \)\?\(--[a-z-]*\).*/\2/p' <<<"$help"
	else
		for ((i = 2; i < COMP_CWORD; i++)); do
			[[ ${COMP_WORDS[i]} == -* || $(_rblk_value_name "${COMP_WORDS[i - 1]}") ]] ||
				number=$((number + 1))
		done
		_rblk_operand "$command" $number
	fi
}

complete -F _rblk rblk
