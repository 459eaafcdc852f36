# shellcheck shell=bash
# Completions for jobwake in bash.

_jobwake() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' options='' takes_job=''
  local command=${COMP_WORDS[1]}
  ((COMP_CWORD > 1)) || command=''
  # bash splits --format=json at the sign.
  [[ $current != = ]] || current=''
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  case "$command $previous" in
    # @COMMANDS@
  esac
  if [[ $current == -* ]]; then
    words=$options
  elif [[ -n $takes_job ]]; then
    # compgen expands its words, and a recording can claim any name.
    words="last $(jobwake list 2>/dev/null | grep -oE '^(run-)?[0-9][0-9_+]* ' | tr -d '\n')"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _jobwake jobwake
