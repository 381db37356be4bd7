import Foundation

/// An RSS document.
struct Feed: Decodable {
    let channel: Podcast
}

/// A channel with Apple's podcast tags.
struct Podcast: Decodable {
    struct Episode: Decodable {
        let title: String?
        let guid: String?
        let duration: String?
        let audio: URL?
        let artwork: URL?

        enum CodingKeys: String, CodingKey {
            case title, guid
            case duration = "itunes:duration"
            case audio = "enclosure/@url"
            case artwork = "itunes:image/@href"
        }

        /// A name for its audio that stays the same, and that no feed can aim outside a folder.
        var filename: String? {
            guard let audio else { return nil }
            let name: String = "episode-\(guid ?? audio.path()).\(audio.pathExtension)"
            let safe: CharacterSet = CharacterSet.alphanumerics.union(CharacterSet(charactersIn: "-."))
            return name.addingPercentEncoding(withAllowedCharacters: safe).map { String($0.suffix(200)) }
        }
    }

    let title: String
    let artwork: URL?
    let episodes: [Episode]

    // A bare `title` does not find the `itunes:title` beside it.
    enum CodingKeys: String, CodingKey {
        case title
        case artwork = "itunes:image/@href"
        case episodes = "item"
    }
}
