#!/bin/sh
# krew starts this through a symbolic link. The runtime and the program lie beside the real file.
self=$0
case $self in */*) ;; *) self=./$self ;; esac
while [ -L "$self" ]; do
  target=$(readlink "$self" 2>/dev/null || command -p readlink "$self") || exit 1
  case $target in
    /*) self=$target ;;
    *) self=${self%/*}/$target ;;
  esac
done
exec "${self%/*}/runtime/node" "${self%/*}/dist/start.cjs" "$@"
