#!/bin/sh
# For MailProg in slurm.conf: adds jobwake's verdict to the mail at a job's end. Whatever becomes of jobwake, the mail
# goes out. The mailer is the program that PREFIX/etc/jobwake-mailer or /etc/jobwake-mailer links to, or else /bin/mail.
# Slurm sets no PATH, so this is the default of the shell.
export PATH
prefix=$(dirname "$(readlink -f "$0")")/../..
mailer=/bin/mail
for candidate in /etc/jobwake-mailer "$prefix/etc/jobwake-mailer"; do
  if [ -x "$candidate" ]; then mailer=$(readlink -f "$candidate"); fi
done

job=${SLURM_JOB_ID:-}
case "$*" in
  *"Array Summary"*) job=${SLURM_ARRAY_JOB_ID:-} ;;
  *"Array Task"*) job=${SLURM_ARRAY_JOB_ID:-}_${SLURM_ARRAY_TASK_ID:-} ;;
esac

body=
case ${SLURM_JOB_MAIL_TYPE:-} in
  Ended | Failed | Requeued)
    # Slurm gives up on this program after two minutes.
    if file=$(mktemp); then
      timeout -s KILL 80 "$prefix/bin/jobwake" mail "$job" --owner "${SLURM_JOB_UID:-}" --state "${SLURM_JOB_STATE:-}" \
        </dev/null >"$file" 2>/dev/null && body=$(cat "$file")
      rm -f "$file"
    fi
    ;;
esac

if [ -z "$body" ]; then exec "$mailer" "$@" </dev/null; fi
printf '%s\n' "$body" | "$mailer" "$@"
