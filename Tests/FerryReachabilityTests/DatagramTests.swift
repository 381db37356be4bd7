import FerrySockets
import FerryTestSupport
import Foundation
import Testing

@Suite struct DatagramTests {
    @Test(arguments: ["127.0.0.1", "127.0.0.2", "::1"])
    func repliesFromTheAddressThatWasAsked(host: String) async throws {
        let socket = try await FerryDatagramSocket.bind(to: nil)
        // A connected socket takes answers only from the address that it asked.
        let script = """
            import socket, sys
            s = socket.socket(socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET, socket.SOCK_DGRAM)
            s.connect((sys.argv[1], int(sys.argv[2])))
            for size in (0, 1, 65507):
                s.send(b"x" * size)
                print(s.recv(70000) == b"x" * size)
            """
        let client = try ChildProcess(PythonServer.interpreter, ["-c", script, host, "\(socket.localAddress.port)"])
        for size in [0, 1, 65_507] {
            let datagram = try #require(try await socket.receive(timeout: .seconds(30)))
            #expect(datagram.data.count == size && datagram.destination == ip(host))
            #expect(datagram.source.address.isIPv6 == ip(host).isIPv6)
            try await socket.reply(datagram.data, to: datagram)
        }
        #expect(try await client.wait().output == "True\nTrue\nTrue\n")
    }

    @Test func waitsEndAndMistakesAreNamed() async throws {
        let socket = try await FerryDatagramSocket.bind(to: ip("127.0.0.1"))
        let own = socket.localAddress
        #expect(await failure { try await socket.receive(timeout: .milliseconds(5)) } == .idleTimedOut)
        #expect(await failure { try await socket.send(Data(count: 65_508), to: own) } == .bodyTooLarge)
        #expect(await failure { try await FerryDatagramSocket.bind(to: own.address, port: own.port) } == .cannotListen)

        let cancelled = Task { try await socket.receive() }
        cancelled.cancel()
        await #expect(throws: CancellationError.self) { try await cancelled.value }
        let closed = Task { try await socket.receive() }
        socket.close()
        #expect(try await closed.value == nil)
        #expect(await failure { try await socket.send(Data(), to: own) } == .connectionLost)
    }

    @Test func multicastTellsItsInterfaceGroupAndHopLimit() async throws {
        try await TestNetwork.inside { network, _ in
            let peer = try await network.addHost()
            let index = if_nametoindex("eth0")
            let script = """
                from socket import *
                index = if_nametoindex("eth0")
                s = socket(AF_INET, SOCK_DGRAM)
                s.setsockopt(IPPROTO_IP, IP_MULTICAST_IF, inet_aton("10.77.0.2"))
                s.setsockopt(IPPROTO_IP, IP_MULTICAST_TTL, 7)
                s.sendto(b"four", ("224.0.0.251", 5353))
                print(s.recv(9).decode())
                s = socket(AF_INET6, SOCK_DGRAM)
                s.setsockopt(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, 7)
                s.sendto(b"six", ("ff02::fb", 5353, 0, index))
                print(s.recv(9).decode())
                """
            var sockets: [(FerryIPAddress, DatagramSocket)] = []
            for group in [ip("224.0.0.251"), ip("ff02::fb")] {
                let socket = try await DatagramSocket(
                    at: FerrySocketAddress(.unspecified(isIPv6: group.isIPv6), port: 5353),
                    options: group.isIPv6 ? [.init(level: IPPROTO_IPV6, name: IPV6_V6ONLY)] : [])
                try await socket.setMembership(true, of: group, on: index)
                sockets.append((group, socket))
            }
            let sender = try peer.start(PythonServer.interpreter, ["-c", script])
            for (group, socket) in sockets {
                let datagram = try #require(try await socket.receive(timeout: .seconds(30)))
                #expect(datagram.destination == group && datagram.interface == index && datagram.hopLimit == 7)
                try await socket.send(datagram.data, to: datagram.source, interface: index)
                // There is no route for the group, so this goes out only by the interface that is named.
                try await socket.send(bytes("own"), to: FerrySocketAddress(group, port: 5353), interface: index)
                #expect(try await socket.receive(timeout: .seconds(30))?.data == bytes("own"))
            }
            #expect(try await sender.wait().output == "four\nsix\n")

            try await peer.setLoss(percent: 100)
            #expect(
                await failure {
                    try await FerrySocketStream.connect(to: peer.ipv4, port: 9, timeout: .milliseconds(50))
                }
                    == .connectTimedOut)
            try await peer.setLoss(percent: 0)
            #expect(await failure { try await FerrySocketStream.connect(to: peer.ipv4, port: 9) } == .cannotConnect)
        }
    }
}
