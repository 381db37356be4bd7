# shellcheck shell=bash
# Fresh roots of the host's own distribution, for scripts/release.
#
# Whatever is mounted in a root is mounted in a namespace that ends with the command, and roots are removed only from
# outside it. The toolchain, read-only, is the one part of the host that is ever mounted.

roots=$(readlink -m "${FERRY_ROOTS:-/var/tmp}")/ferry-roots

# Makes the folder of roots. Its parent may be open to all, so one that someone else made is refused.
claim_roots() {
    ((EUID == 0)) || fail "Making and entering a root needs root"
    [[ -e $roots ]] || mkdir -m 700 "$roots"
    [[ ! -L $roots && -O $roots ]] || fail "$roots is not a folder of root's own"
}

remove_root() {
    claim_roots
    local root=$roots/${1:?} mount
    # --one-file-system would not stop at a bind mount from the same disk.
    while IFS= read -r mount; do
        mount=$(printf '%b' "$mount")
        [[ $mount/ != "$root"/* ]] || fail "$mount is mounted, so $root was not removed"
    done < <(findmnt --raw --noheadings --output TARGET)
    rm -rf --one-file-system "$root"
}

# Makes the root that the others are copies of, with the host's way to its package mirrors.
bootstrap() {
    local suite sources root=$roots/unfinished
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # These are apt's fields.
    sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Identifier: Packages' "Origin: $(sed -n 's/^NAME="\([[:alpha:]]*\).*/\1/p' /etc/os-release)" | sort -u)
    local mirror
    mirror=$(awk -v suite="$suite" '$3 == suite && !found++ { print $2 }' <<<"$sources")
    [[ -n $mirror ]] || fail "apt knows no mirror of $suite. Run apt-get update"

    remove_root unfinished
    unshare --mount debootstrap --variant=minbase "$suite" "$root" "$mirror" >/dev/null
    echo "$sources" >"$root/etc/apt/sources.list"
    apt-config dump | sed -nE '/^Acquire::(https?::|Check-)/p' >"$root/etc/apt/apt.conf.d/host"
    printf '127.0.0.1 localhost %s\n::1 localhost\n' "$(uname -n)" >"$root/etc/hosts"
    for path in /etc/pip.conf /usr/local/share/ca-certificates; do
        [[ ! -e $path ]] || cp --recursive --dereference --parents "$path" "$root"
    done
    enter unfinished apt-get -qq update
    enter unfinished apt-get clean
    mv "$root" "$roots/base"
}

# Usage: new_root NAME [PACKAGE...]
new_root() {
    remove_root "$1"
    [[ -d $roots/base ]] || bootstrap
    cp --archive "$roots/base" "$roots/$1"
    (($# == 1)) || apt_in "$1" install "${@:2}"
}

apt_in() { enter "$1" env DEBIAN_FRONTEND=noninteractive apt-get -qq --no-install-recommends "${@:2}" >/dev/null; }

# Usage: enter NAME COMMAND...
# The root has the toolchain if it has a folder /opt/swift. All that the command starts ends with it.
enter() {
    claim_roots
    local root=$roots/$1 path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin toolchain='' name
    [[ -d $root/usr ]] || fail "There is no root named $1"
    if [[ -d $root/opt/swift ]]; then
        toolchain=$(toolchain)
        path=/opt/swift/bin:$path
    fi
    # debootstrap makes none, and a test needs it for a VPN.
    [[ -e $root/dev/net/tun ]] || { mkdir -p "$root/dev/net" && mknod -m 666 "$root/dev/net/tun" c 10 200; }
    local variables=(HOME=/root LANG=C.UTF-8 "PATH=$path" "TERM=${TERM:-dumb}")
    for name in http_proxy https_proxy no_proxy PIP_INDEX_URL; do
        [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
    done
    # pivot_root, since under chroot the tests could not make namespaces of their own. The shell stays, as process 1.
    # shellcheck disable=SC2016
    env -i "${variables[@]}" unshare --mount --propagation private --pid --ipc --kill-child bash -euc '
        mount --bind "$1" "$1"
        cd "$1"
        [[ -z $2 ]] || mount --bind -o ro "$2" opt/swift
        mount -t proc proc proc
        mount -t sysfs -o ro sysfs sys
        mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
        mount -t tmpfs tmpfs dev/shm
        pivot_root . mnt
        cd /
        umount --lazy /mnt
        "${@:3}"
        exit' enter "$root" "$toolchain" "${@:2}"
}
