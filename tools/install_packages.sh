#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing.
set -eu

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt-get. The build needs its own equivalents of: $*" >&2
  exit 0
fi

missing=
for package; do
  dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing packages with apt-get:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
# One unreachable repository fails the update, though the packages may come from another.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
