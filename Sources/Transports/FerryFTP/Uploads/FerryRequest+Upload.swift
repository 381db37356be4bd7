import FerryCore

extension FerryRequest {
    private struct ResumesUpload {}
    private struct UploadsInPlace {}

    /// Whether a PUT to an FTP or SFTP server continues an interrupted upload, instead of starting again.
    ///
    /// The body is still the whole file. It is added to the temporary file that the interrupted upload left, or, if
    /// there is none, to the file at the URL. If that file is longer than the body, or its last 64 KiB differ from the
    /// body's, the request fails with `cannotResume` and writes nothing.
    public var resumesUpload: Bool {
        get { attachments[ResumesUpload.self] != nil }
        set { attachments[ResumesUpload.self] = newValue ? ResumesUpload() : nil }
    }

    /// Whether a PUT to an FTP or SFTP server writes straight to the URL's name.
    ///
    /// By default it writes a temporary file and renames it when it is whole. Writing in place keeps the file's owner
    /// and links and needs no right to rename, but a failed upload leaves a part of the new file in place of the old
    /// one.
    public var uploadsInPlace: Bool {
        get { attachments[UploadsInPlace.self] != nil }
        set { attachments[UploadsInPlace.self] = newValue ? UploadsInPlace() : nil }
    }
}
