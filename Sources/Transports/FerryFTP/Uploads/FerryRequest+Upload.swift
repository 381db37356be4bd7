import FerryCore

extension FerryRequest {
    private struct ResumesUpload {}
    private struct UploadsInPlace {}

    /// Whether a PUT to an FTP or SFTP server resumes an interrupted upload, instead of starting again.
    ///
    /// Pass the whole file as the body. Ferry appends the missing part to the newest temporary file that no upload is
    /// writing, or, if there is none, to the file at the URL. If that file is longer than the body, or its last 64 KiB
    /// differ from the body's, the request fails with `cannotResume` and writes nothing. If the server does not report
    /// sizes, the whole body is sent again.
    public var resumesUpload: Bool {
        get { attachments[ResumesUpload.self] != nil }
        set { attachments[ResumesUpload.self] = newValue ? ResumesUpload() : nil }
    }

    /// Whether a PUT to an FTP or SFTP server writes directly to the URL's file name.
    ///
    /// By default it writes a temporary file and renames it when complete. The new file gets the old one's permissions
    /// if the listing shows them and the server can set them.
    ///
    /// Writing in place keeps the file's owner and links and needs no permission to rename, but a failed upload leaves
    /// a partial file. It also skips reading the folder's listing, which otherwise costs up to 64 KiB for a new file
    /// and up to 64 MiB to replace or resume one.
    ///
    /// Use it to write through a link, or when the server removes each file as soon as it is closed. Without it:
    ///
    /// - A replaced file does not keep its owner or group, and other hard links keep the old content.
    /// - If renaming cannot overwrite, as on Windows or with libssh2, the old file is moved to `ferry-….old`, and then
    ///   deleted, or restored on failure. The name is missing for one round trip, and a crash then leaves both
    ///   temporary files.
    /// - If the server refuses renaming or the temporary name, as a drop box does, a new file is written directly. If a
    ///   non-empty file is visible under that name, the upload fails with `uploadFailed`.
    /// - The upload fails with `uploadFailed` if the name is a symbolic link or a folder, or if the old file is private
    ///   and the new one cannot be made as private. It fails with `remoteAccessDenied` if the file is read-only.
    /// - A failed upload leaves its temporary file. The next upload to that name deletes it, if the listing shows it
    ///   and it is either a day old or came from this machine since its last boot.
    public var uploadsInPlace: Bool {
        get { attachments[UploadsInPlace.self] != nil }
        set { attachments[UploadsInPlace.self] = newValue ? UploadsInPlace() : nil }
    }
}
