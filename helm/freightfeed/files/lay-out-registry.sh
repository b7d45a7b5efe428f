# Usage: FROM TO once|follow. Copies the ConfigMaps' keys to the paths that `index` gives.
# TO/current moves to each whole copy in one step. The copy before it stays, for its readers.
set -u
from=$1 to=$2 mode=$3 tried=
trap 'exit 0' TERM

# Fails if a key is missing, as it is while only some of the ConfigMaps have been updated.
lay_out() (
  set -e
  find "$to" -mindepth 1 -maxdepth 1 ! -name current ! -name "$old" -exec rm -r {} +
  cd "$from/..$new"
  IFS=,
  while IFS=' ' read -r keys path || [ "$keys" ]; do
    file=$to/$new/$path
    [ -d "${file%/*}" ] || mkdir -p "${file%/*}"
    cat $keys >"$file"
  done <index
  ln -s "$new" "$to/next"
  mv -T "$to/next" "$to/current"
)

while :; do
  data=$(readlink "$from/..data")
  new=${data#..}
  old=$(readlink "$to/current")
  if [ "$new" != "$old" ]; then
    # Not the condition of an `if`, where the shell would ignore `set -e`.
    errors=$(lay_out 2>&1)
    if [ $? = 0 ]; then
      echo "laid out the registry of $new" >&2
      old=$new
    elif [ "$new" != "$tried" ]; then
      echo "waiting for the rest of the registry of $new: $errors" >&2
    fi
    tried=$new
  fi
  if [ "$mode" = once ] && [ "$old" ] && [ "$new" = "$old" ]; then exit 0; fi
  sleep 1
done
