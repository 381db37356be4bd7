/// Translates the labels of the WHATWG Encoding standard to names that both glibc's and Apple's iconv know.
enum EncodingLabels {
    /// The name to give iconv, or nil if it is unsafe to. A label that is not in the table is its own name.
    ///
    /// - Parameter label: In lower case.
    static func systemName(for label: String) -> String? {
        // iconv drops odd characters from a name, and takes options after a slash.
        let isPlain: Bool = label.utf8.allSatisfy { $0.isLetter || $0.isDigit || "-_.:".utf8.contains($0) }
        return names[label[...]] ?? (isPlain && label.first?.isPunctuation == false ? label.uppercased() : nil)
    }

    private static let names: [Substring: String] = table.split(separator: "\n").reduce(into: [:]) { names, line in
        let words: [Substring] = line.split(separator: " ")
        for label in words.dropFirst() { names[label] = String(words[0]) }
    }

    /// Each line has a name and then its labels, which on the web often stand for a superset of the encoding that they
    /// name. A few spellings from MySQL and Python are added.
    private static let table: String = """
        UTF-8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 utf8 x-unicode20utf8 utf-8-sig utf8mb3 utf8mb4 utf_8
        CP866 866 csibm866 ibm866
        ISO-8859-2 csisolatin2 iso-ir-101 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 l2 latin2
        ISO-8859-3 csisolatin3 iso-ir-109 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 l3 latin3
        ISO-8859-4 csisolatin4 iso-ir-110 iso8859-4 iso88594 iso_8859-4 iso_8859-4:1988 l4 latin4
        ISO-8859-5 csisolatincyrillic cyrillic iso-ir-144 iso8859-5 iso88595 iso_8859-5 iso_8859-5:1988
        ISO-8859-6 arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i
        ISO-8859-6 iso-ir-127 iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987
        ISO-8859-7 csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 iso8859-7 iso88597 iso_8859-7
        ISO-8859-7 iso_8859-7:1987 sun_eu_greek
        ISO-8859-8 csiso88598e csisolatinhebrew hebrew iso-8859-8-e iso-ir-138 iso8859-8 iso88598 iso_8859-8
        ISO-8859-8 iso_8859-8:1988 visual csiso88598i iso-8859-8-i logical
        ISO-8859-10 csisolatin6 iso-ir-157 iso8859-10 iso885910 l6 latin6
        ISO-8859-13 iso8859-13 iso885913
        ISO-8859-14 iso8859-14 iso885914
        ISO-8859-15 csisolatin9 iso8859-15 iso885915 iso_8859-15 l9
        KOI8-R cskoi8r koi koi8 koi8_r
        MACINTOSH csmacintosh mac x-mac-roman
        CP874 dos-874 iso-8859-11 iso8859-11 iso885911 tis-620 windows-874
        CP1250 windows-1250 x-cp1250
        CP1251 windows-1251 x-cp1251
        CP1252 ansi_x3.4-1968 ascii cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 iso88591 iso_8859-1
        CP1252 iso_8859-1:1987 l1 latin1 us-ascii windows-1252 x-cp1252 latin-1
        CP1253 windows-1253 x-cp1253
        CP1254 csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 l5 latin5 windows-1254
        CP1254 x-cp1254
        CP1255 windows-1255 x-cp1255
        CP1256 windows-1256 x-cp1256
        CP1257 windows-1257 x-cp1257
        CP1258 windows-1258 x-cp1258
        MAC-CYRILLIC x-mac-cyrillic x-mac-ukrainian
        GB18030 chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 gbk iso-ir-58 x-gbk
        CP950 big5 cn-big5 csbig5 x-x-big5
        EUC-JP-MS cseucpkdfmtjapanese euc-jp x-euc-jp
        ISO-2022-JP-2 csiso2022jp iso-2022-jp
        CP932 csshiftjis ms932 ms_kanji shift-jis shift_jis sjis windows-31j x-sjis
        CP949 cseuckr csksc56011987 euc-kr iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 windows-949
        UTF-16BE unicodefffe
        UTF-16LE csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff utf-16 utf16 ucs2
        HZ hz-gb-2312
        ISO-2022-KR csiso2022kr
        ASCII x-user-defined
        """
}
