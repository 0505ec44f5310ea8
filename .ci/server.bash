# What the scripts that run a command beside a throwaway server share. They source it, with their own arguments.
set -euo pipefail
[ $# -gt 0 ] || { echo "usage: $0 command [argument...]" >&2; exit 2; }

# Under /tmp, since a server's own user may be unable to enter TMPDIR or the working directory.
dir=$(mktemp -d "/tmp/timer-wheel-${0##*/}.XXXXXX")
password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
as_owner=()
server=
child=

finish() {
  [ -z "$child" ] || kill "$child" 2>/dev/null || true
  if [ -n "$server" ]; then
    kill -s "${stop_signal:-KILL}" "$server" 2>/dev/null || true
    wait "$server" 2>/dev/null || true
  fi
  rm -rf "$dir"
}
trap finish EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

fail() {
  cat "$dir"/*.log >&2 || true
  echo "$0: $1" >&2
  exit 1
}

# install_from_debian package...
install_from_debian() {
  local sudo=()
  [ "$EUID" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# owned_by user: for a server that refuses to run as root. Put "${as_owner[@]}" before its programs.
owned_by() {
  [ "$EUID" = 0 ] || return 0
  chown "$1" "$dir"
  as_owner=(setpriv --reuid "$1" --regid "$1" --clear-groups)
}

# start ready-line: calls the script's function "serve", which execs the server on $port, and waits for the line in its output.
start() {
  # Binding is the only race-free test of a port. These lie below the range that the kernel hands out.
  for _ in {1..10}; do
    port=$((20000 + RANDOM % 10000))
    : >"$dir/server.log"
    (cd "$dir" && serve) >>"$dir/server.log" 2>&1 &
    server=$!
    local give_up=$((SECONDS + 120))
    while kill -0 "$server" 2>/dev/null; do
      if grep -qF "$1" "$dir/server.log"; then return; fi
      [ "$SECONDS" -lt "$give_up" ] || fail "the server was not ready after two minutes"
      sleep 0.1
    done
    server=
  done
  fail "the server did not start"
}

# run command [argument...]: ends the script with the command's status.
run() {
  # In the background, since a shell handles no signal while it waits for a command in the foreground.
  "$@" <&0 &
  child=$!
  local status=0
  wait "$child" || status=$?
  child=
  exit "$status"
}
