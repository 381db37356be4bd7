extension FerryImage.Size {
    var area: Int { width * height }

    /// The largest size with this aspect ratio that fits inside both this and `box`, to the nearest pixel.
    func fitting(_ box: Self) -> Self {
        let box = Self(width: min(box.width, width), height: min(box.height, height))
        func scale(_ side: Int, by part: Int, of whole: Int) -> Int { max(1, (2 * side * part + whole) / (2 * whole)) }
        return box.width * height <= box.height * width
            ? Self(width: box.width, height: scale(height, by: box.width, of: width))
            : Self(width: scale(width, by: box.height, of: height), height: box.height)
    }
}
