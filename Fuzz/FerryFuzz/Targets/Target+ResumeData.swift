import Ferry
import FoundationEssentials

@testable import FerryClient
@testable import FerryCore
@testable import FerryDownloads
@testable import FerryUploads

extension Target {
    /// The resume data of downloads and uploads, and the journal beside a partial file.
    static let resumeData: Target = Target(
        name: "resume-data",
        texts: [
            """
            {"version":1,"place":{"path":"/a/b","isFolder":true,"key":"0123456789abcdef0123456789abcdef"},\
            "ticket":{"id":"1","url":"http://a.example/b","sha256":"00"},"bytesReceived":5,"bytesExpected":9}
            """,
            """
            {"ticket":{"id":"1"},"source":"s","file":{"validator":"v","length":90,"name":"b",\
            "digest":{"algorithm":"sha-256","value":"AA=="}},"synced":[[0,5],[7,9]],"unsynced":[{"bytes":[20,30],"crc":1}]}
            """, "ferry-download 1 2 0\n\n",
            """
            {"version":1,"dialect":"tus","location":{"address":"http://a.example/b/1","query":"k&p=1","borrowed":["k"]},\
            "path":"/a/b","file":{"size":9,"inode":7,"modified":{"seconds":1,"nanoseconds":2},\
            "changed":{"seconds":3,"nanoseconds":4}},"url":"http://a.example/b","method":"PUT","offset":5,"mayBeComplete":false}
            """,
        ], words: "9223372036854775807 -9223372036854775808 null [0,0], \\u0000 ../ \"mediaType\":\"a/b\", 1e3",
        mutatesAsJSON: true
    ) { input in
        if let resumeData = try? FerryResumeData(encoded: Data(input)) {
            use(resumeData.destination, resumeData.url)
            expectEqual(try? FerryResumeData(encoded: resumeData.encoded()), resumeData, "it survives being stored")
        }
        if let upload = try? FerryUploadResumeData(encoded: Data(input)) {
            use(upload.file, upload.description, upload.url.flatMap(upload.stored.location.url))
            expectEqual(try? FerryUploadResumeData(encoded: upload.encoded()), upload, "it survives being stored")
            let range: Range<Int64> = UploadLimits().nextRange(
                from: upload.bytesSent, of: upload.bytesExpected, chunkSize: nil, holdingBackLastByte: true)
            expect(range.upperBound <= upload.bytesExpected, "only bytes of the file are sent")
        }

        // The fuzzer would not find the checksum.
        let head: String = "ferry-download 1 1 \(input.withUnsafeBytes { checksum(of: $0) })\n"
        let path: String = ScratchFile.path(holding: input.first == UInt8(ascii: "{") ? head.bytes + input : input)
        guard let record = try Journal(existingAt: path)?.read() else { return }
        let gaps: [Range<Int64>] = record.claimed.gaps(in: record.file.length)
        let missing: Int64 = RangeSet(gaps).size
        expectEqual(record.byteCount + missing, record.file.length ?? .max, "each byte is claimed or missing")
        for range in RangePlan.ranges(in: gaps, besides: [], count: 4, minimum: 2) {
            expect(record.claimed.isDisjoint(RangeSet(range)), "only missing bytes are asked for")
        }
    }
}
