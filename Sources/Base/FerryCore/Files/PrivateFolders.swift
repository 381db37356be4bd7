import FerryPlatform

/// Makes what is missing of a folder's path, for this user alone. False, with `errno` set, if it cannot.
package func makePrivateFolders(at path: String) -> Bool {
    var made: String = path.utf8.first == UInt8(ascii: "/") ? "" : "."
    for name in path.utf8.split(separator: UInt8(ascii: "/")) {
        made += "/" + Substring(name)
        guard access(made, F_OK) == 0 || mkdir(made, 0o700) == 0 || errno == EEXIST else { return false }
    }
    return true
}
