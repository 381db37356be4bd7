extension URLSession {
    /// How to respond to an authentication challenge.
    public enum AuthChallengeDisposition: Int, Sendable {
        /// Uses the credential, or continues without one if it is nil.
        case useCredential
        /// Applies the default handling, as if there were no delegate.
        case performDefaultHandling
        /// Cancels the task.
        case cancelAuthenticationChallenge
        /// Rejects this protection space and tries the next one.
        case rejectProtectionSpace
    }

    /// What to do with a response once its headers have arrived.
    public enum ResponseDisposition: Int, Sendable {
        /// Cancels the task.
        case cancel
        /// Continues, and loads the body.
        case allow
        /// Hands the body to a new download task.
        case becomeDownload
        /// Fails the task: there are no stream tasks on Linux.
        case becomeStream
    }

    /// What to do with a delayed request.
    public enum DelayedRequestDisposition: Int, Sendable {
        /// Sends the original request.
        case continueLoading
        /// Sends a new request instead.
        case useNewRequest
        /// Cancels the task.
        case cancel
    }
}
