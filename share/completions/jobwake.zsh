#compdef jobwake

_jobwake_jobs() {
  local -a recorded=(last ${(f)"$(jobwake list 2>/dev/null | grep -oE '^(run-)?[0-9][0-9_+]*')"})
  compadd -a recorded || _files
}

local subcommand=
if ((CURRENT > 2)); then
  subcommand=$words[2]
  shift words
  ((CURRENT--))
fi
case $subcommand in
  # @COMMANDS@
esac
