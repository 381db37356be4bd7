// For: docs/getting-started.md

import Ferry
import Foundation

struct NotesAPI {
    struct Note { let title: String }

    let session: FerrySession

    func notes(of user: String) async throws -> [Note] { [] }
}
