# shellcheck shell=sh
# Source this file, after packages.sh, for what the tests and the linters need.

need_test_tools() {
  need_packages make g++ ccache git procps libgtest-dev libgmock-dev mpich libmpich-dev openmpi-bin libopenmpi-dev \
    iproute2 openssh-client openssh-server tini slurm-client slurmctld slurmd prometheus
  need_python_tools
}

need_lint_tools() {
  need_packages make g++ clang-format clang-tidy shellcheck libgtest-dev libgmock-dev libbenchmark-dev libmpich-dev
  need_python_tools
}

# Puts the tools of tests/requirements.txt in .venv.
need_python_tools() {
  cmp -s tests/requirements.txt .venv/requirements.txt && return
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
  python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt
  cp tests/requirements.txt .venv/
}
