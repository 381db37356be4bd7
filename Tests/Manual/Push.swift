// For: docs/push.md Sources/Services/FerryPush*

import FerryPush
import FerryPushSQLite
import FerryTesting
import Foundation

let body: Data
let deviceToken: Data
let devicesURL: URL
let keyFile: URL
let notification: FerryNotification
let provider: FerryPushProvider
let received: Data
let registry: FerrySQLitePushRegistry
let server: URL
let token: FerryDeviceToken
let userID: String

struct Link: Codable {
    let room: Int
}

struct Score: Codable {
    let home: Int
    let away: Int
}
