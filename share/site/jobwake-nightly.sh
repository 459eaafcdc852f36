#!/bin/sh
# jobwake-nightly.sh DIRECTORY [ADDRESS]: yesterday's page, the site of pages and a Prometheus textfile, and the text by
# mail or on standard output. Only the first of these reads any recording. On a large cluster, give that one --submit N.
set -eu
day=$(date -d yesterday +%F)
jobwake nightly --date "$day" --format html -o "$1/$day.html" --pages "$1/site" --keep-pages 90d
jobwake nightly --date "$day" --format prometheus -o "$1/jobwake.prom"
if [ $# -gt 1 ]; then
  jobwake nightly --date "$day" | mail -s "Jobs of $day" "$2"
else
  jobwake nightly --date "$day"
fi
