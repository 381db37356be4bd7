/// One of the web app's files, which are built into the program.
package struct WebFile: Sendable {
    /// Allows the app's own scripts, styles, images and requests, and nothing else: no inline code, no frames around
    /// it, and no string that a script could turn into markup.
    package static let contentSecurityPolicy: String = """
        default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
        base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
        trusted-types 'none'
        """

    /// Every file, by the path that it is served at.
    package static let all: [String: WebFile] = [
        "/": WebFile(contentType: "text/html; charset=utf-8", bytes: PackageResources.index_html)
    ]

    package let contentType: String
    package let bytes: [UInt8]
}
