#if HTTPTypes
    import Ferry
    import HTTPTypes

    extension FerryHeaders {
        /// Converts fields, keeping their order. `Cookie` fields are joined into one, as HTTP/1.1 requires.
        ///
        /// A value that is not UTF-8 is read as Latin-1, and becomes UTF-8.
        ///
        /// - Throws: `invalidHeader` if a value holds a control character.
        public init(_ fields: HTTPFields) throws {
            self.init()
            for field in fields {
                // Ferry reads the fields that it receives in the same way.
                let value: String = field.withUnsafeBytesOfValue { bytes in
                    String(validating: bytes, as: UTF8.self) ?? String(decoding: bytes.map(UInt16.init), as: UTF16.self)
                }
                try append(field.name.rawName, value)
            }
            if let cookies = self["Cookie"] { self["Cookie"] = cookies }
        }
    }

    extension HTTPFields {
        /// Converts fields, keeping their order and their repeats.
        ///
        /// - Throws: `invalidHeader` if a name is not a token, or `headersTooLarge` for more fields than this type holds.
        public init(_ headers: FerryHeaders) throws {
            // HTTPFields traps beyond this count.
            guard headers.count < UInt16.max else {
                throw FerryError(.headersTooLarge, "HTTPFields cannot hold \(headers.count) fields")
            }
            self.init()
            for field in headers {
                guard let name = HTTPField.Name(field.name) else {
                    throw FerryError(.invalidHeader, "A header name is not a valid token")
                }
                append(HTTPField(name: name, lenientValue: field.value.utf8))
            }
        }
    }
#endif
