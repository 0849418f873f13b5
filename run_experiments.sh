#!/usr/bin/env bash
# Reproduce the paper's Tables 1 and 3: see --help and docs/experiments.md.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")  # the clone, even if this is called through a link
# Use the environment that make set up, unless one is named or active.
if [ -z "${PYTHON:-}${VIRTUAL_ENV:-}" ] && [ -x "$here/.venv/bin/python" ]; then
    PYTHON=$here/.venv/bin/python
fi
PYTHONPATH=$here${PYTHONPATH:+:$PYTHONPATH} exec "${PYTHON:-python3}" "$here/experiments" "$@"
