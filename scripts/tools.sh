# Sourced by the other scripts. Installs into .tools/, with nothing but bash and some python3 to start from.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=$ROOT/.tools
VENV=$TOOLS/venv
PROGRAMS=$TOOLS/programs

# install_stanchion [EXTRAS]: an environment with this checkout in it, on the PATH.
install_stanchion() {
  once "venv$1" "$(cksum <"$ROOT/pyproject.toml")" install_packages "$1"
  export PATH=$VENV/bin:$PATH
  python -m compileall -qq "$ROOT/stanchion" || true  # Python may be set not to keep its own bytecode
}

# What the tests run: CmdStan with its compilers, the servers, and the client that checks docker-compose.yml.
use_programs() {
  local wanted="cmdstan=2.39 cxx-compiler make postgresql redis-server minio-server docker-compose" script
  once programs "$wanted" conda_install "$PROGRAMS" $wanted
  export CONDA_PREFIX=$PROGRAMS PATH=$VENV/bin:$PROGRAMS/bin:$PATH
  for script in "$PROGRAMS"/etc/conda/activate.d/*.sh; do . "$script" >/dev/null; done
}

# once NAME STATE COMMAND...: run the command, unless it last succeeded in this folder and with this state.
once() {
  local stamp=$TOOLS/$1.done state="$ROOT $2"
  shift 2
  [ "$(cat "$stamp" 2>/dev/null)" != "$state" ] || return 0
  "$@" >&2
  echo "$state" >"$stamp"
}

install_packages() {
  echo "Installing Stanchion's packages into $VENV"
  once installers "" install_installers
  once interpreter "" make_venv
  uv pip install --quiet --compile-bytecode --python "$VENV" --editable "$ROOT$1"
}

install_installers() {
  local pip=(python3 -m pip)
  if python3 -m venv --clear "$TOOLS/pip" >/dev/null 2>&1; then pip=("$TOOLS/pip/bin/python" -m pip); fi
  "${pip[@]}" install --quiet --upgrade --target "$TOOLS/installers" "uv>=0.14,<1" "py-rattler>=0.30,<0.31" || {
    echo "Stanchion's set-up needs pip or venv for python3. On Debian and Ubuntu: apt install python3-venv"
    return 1
  }
}

make_venv() {
  rm -f "$TOOLS"/venv*.done
  if python3 -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15))'; then
    uv venv --quiet --clear --python python3 "$VENV"
  else
    conda_install "$TOOLS/python" python=3.13
    uv venv --quiet --clear --python "$TOOLS/python/bin/python" "$VENV"
  fi
}

conda_install() {
  echo "Installing ${*:2} from conda-forge into $1"
  rm -rf "$1"
  PYTHONPATH=$TOOLS/installers python3 "$ROOT/scripts/conda_install.py" "$@"
}

uv() {
  "$TOOLS/installers/bin/uv" "$@"
}
