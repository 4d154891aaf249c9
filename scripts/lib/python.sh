# shellcheck shell=sh
# Source this file, after packages.sh, for need_python_tools.

# Puts the tools of tests/requirements.txt in .venv.
need_python_tools() {
  cmp -s tests/requirements.txt .venv/requirements.txt && return
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
  python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
  cp tests/requirements.txt .venv/
}
