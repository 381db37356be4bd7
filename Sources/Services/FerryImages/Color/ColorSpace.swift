/// The colour space that a file declares for its samples.
enum ColorSpace {
    /// The kind of samples that a file has, or that a profile is for.
    enum Model {
        case grey, rgb, cmyk
    }

    /// Also used for a file that declares none. It needs no conversion.
    case sRGB
    case profile([UInt8], Model)
    case parametric(Primaries, TransferCurve, isFullRange: Bool)

    /// Nil if `bytes` are not an ICC profile, or are one for another kind of samples. Browsers ignore those too.
    init?(profile bytes: UnsafeRawBufferPointer, for model: Model) {
        // Grey is widened to RGB before it is converted, so an RGB profile serves for it.
        guard let profile = ICCProfile(bytes), profile.model == model || (profile.model, model) == (.rgb, .grey) else {
            return nil
        }
        self = profile.isSRGB ? .sRGB : .profile(Array(bytes), profile.model)
    }

    init(_ primaries: Primaries, _ curve: TransferCurve, isFullRange: Bool = true) {
        let isSRGB: Bool = primaries.areSRGB && curve == .sRGB && isFullRange
        self = isSRGB ? .sRGB : .parametric(primaries, curve, isFullRange: isFullRange)
    }
}
