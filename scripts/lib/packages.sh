# shellcheck shell=sh
# Source this file for need_packages.

# need_packages NAME...: installs those that are missing, with apt or dnf. The names are Debian's.
need_packages() (
  if command -v apt-get >/dev/null; then
    manager=apt
  elif command -v dnf >/dev/null; then
    manager=dnf
  else
    echo "Neither apt nor dnf is here. Going on as if these were installed (Debian's names): $*" >&2
    return 0
  fi

  missing=$("missing_for_$manager" "$@")
  [ -n "$missing" ] || return 0
  # shellcheck disable=SC2086 # one word a package
  set -- $missing
  if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
    echo "These packages are missing, and installing them needs root or sudo: $*" >&2
    return 1
  fi
  echo "Installing $*" >&2
  "install_with_$manager" "$@" >&2
)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

missing_for_apt() {
  for package; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || echo "$package"
  done
}

# Debian's packages start their daemons unless policy-rc.d forbids it. A policy that the machine already has stays.
install_with_apt() {
  # shellcheck disable=SC2016 # expanded by root's shell
  as_root sh -ec '
    policy=/usr/sbin/policy-rc.d
    if [ ! -e $policy ] && [ ! -L $policy ]; then
      trap "rm -f $policy" EXIT
      trap "exit 1" HUP INT TERM
      printf "#!/bin/sh\nexit 101\n" >$policy
      chmod 755 $policy
    fi
    # One unreachable source need not be the one that has these packages.
    apt-get update -qq || true
    DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
      apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
  ' sh "$@"
}

fedora_names() {
  for package; do
    case $package in
      g++) echo gcc-c++ ;;
      iproute2) echo iproute iproute-tc ;;
      libbenchmark-dev) echo google-benchmark-devel ;;
      libmpich-dev) echo mpich-devel ;;
      libopenmpi-dev) echo openmpi-devel ;;
      openmpi-bin) echo openmpi ;;
      openssh-client) echo openssh-clients ;;
      python3-venv) echo python3 ;;
      libgtest-dev) echo gtest-devel ;;
      libgmock-dev) echo gmock-devel ;;
      *) echo "$package" ;;
    esac
  done
}

missing_for_dnf() {
  for package in $(fedora_names "$@"); do
    rpm --quiet --query --whatprovides "$package" || echo "$package"
  done
}

install_with_dnf() {
  as_root dnf install --assumeyes --quiet "$@"
}
