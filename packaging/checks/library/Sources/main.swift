import Ferry
import FerryTesting

let server = try await FerryFaultyServer()
server.on("/", .reply("Hello"))
print(try await FerrySession().data(from: server.url("/")).text())
