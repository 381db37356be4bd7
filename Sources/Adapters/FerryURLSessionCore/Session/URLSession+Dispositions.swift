extension URLSession {
    /// What to do about a challenge.
    public enum AuthChallengeDisposition: Int, Sendable {
        /// Uses the credential, or with nil goes on without one.
        case useCredential
        /// Applies the default handling, as if there were no delegate.
        case performDefaultHandling
        /// Cancels the task.
        case cancelAuthenticationChallenge
        /// Passes on to the next protection space.
        case rejectProtectionSpace
    }

    /// What to do with a response whose head has come.
    public enum ResponseDisposition: Int, Sendable {
        /// Cancels the task.
        case cancel
        /// Goes on to the body.
        case allow
        /// Hands the body to a new download task.
        case becomeDownload
        /// Fails the task: there are no stream tasks on Linux.
        case becomeStream
    }

    /// What to do with a delayed request.
    public enum DelayedRequestDisposition: Int, Sendable {
        /// Sends it.
        case continueLoading
        /// Sends another in its place.
        case useNewRequest
        /// Cancels the task.
        case cancel
    }
}
