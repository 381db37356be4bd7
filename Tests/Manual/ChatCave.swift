// For: docs/chatcave*.md Sources/Services/ChatCaveKit/*

import ChatCaveKit

let banner: Banner
let name: String
let room: Chatroom
let service: ChatCaveService

final class Banner {
    var error: (any Error)?
}

func append(_ message: Message) {}
func askForAnotherName() {}
func show(_ result: Result<[Chatroom], any Error>) {}
func showSignInSheet(name: String?, error: (any Error)?) async -> FerryCredential? { nil }
