import FerryCore

extension ArraySlice<UInt8> {
    var trimmingSpaces: Self {
        var rest: Self = drop(while: \.isSpaceOrTab)
        while rest.last?.isSpaceOrTab == true { rest = rest.dropLast() }
        return rest
    }

    /// Removes and returns the bytes at the start that satisfy `isWanted`.
    mutating func take(while isWanted: (UInt8) -> Bool) -> Self {
        let taken: Self = prefix(while: isWanted)
        self = self[taken.endIndex...]
        return taken
    }
}
