import Foundation

/// Certificates for tests, made by the openssl command once per process. Every key is on P-256.
package struct TestPKI: Sendable {
    /// A certificate and its key. Unless said otherwise it is signed by `ca`, and names localhost, 127.0.0.1, ::1
    /// and *.ferry.test.
    package enum Leaf: String, Sendable, CaseIterable {
        case good
        case expired
        case notYetValid
        /// Names only other.invalid.
        case wrongHost
        case selfSigned
        /// Signed by `intermediate`, which follows it in the file.
        case behindIntermediate
        /// Signed by `intermediate`, which is left out of the file.
        case missingIntermediate
        /// For client authentication, with the subject `CN=client`.
        case client
    }

    /// Protects `encryptedClientKey` and `clientPKCS12`.
    package static let passphrase: String = "ferry-test"

    package static var shared: TestPKI {
        get async throws { try await creation.value }
    }

    /// The root, as PEM.
    package var ca: URL { directory.file("ca.pem") }
    /// A directory that holds the root under its hashed name, as `SSL_CERT_DIR` expects.
    package var caDirectory: URL { directory.file("hashed") }
    /// A root that signed none of the leaves.
    package var unrelatedCA: URL { directory.file("unrelated.pem") }
    package var intermediate: URL { directory.file("intermediate.pem") }
    package var encryptedClientKey: URL { directory.file("client.encrypted.key") }
    package var clientPKCS12: URL { directory.file("client.p12") }

    package func certificate(_ leaf: Leaf) -> URL { directory.file("\(leaf.rawValue).pem") }
    package func key(_ leaf: Leaf) -> URL { directory.file("\(leaf.rawValue).key") }

    private let directory: TemporaryDirectory

    private static let creation: Task<TestPKI, any Error> = Task {
        let directory = try TemporaryDirectory()
        try directory.write("openssl.cnf", configuration)
        try await ChildProcess.run(
            "sh", ["-ec", script], environment: ["OPENSSL_CONF": "openssl.cnf"], directory: directory.url
        ).checked()
        return TestPKI(directory: directory)
    }

    // `openssl ca` is the only command in OpenSSL 3.0 that can set both dates.
    private static let script: String = """
        touch index
        issue() {
            name=$1 issuer=$2 extensions=$3 from=${4:-'-1 day'} until=${5:-'+30 days'}
            if [ $issuer = $name ]; then signer=-selfsign; else signer="-cert $issuer.pem"; fi
            openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout $name.key \
                -subj /CN=$name -out $name.csr
            openssl ca -batch -notext $signer -keyfile $issuer.key -extensions $extensions -in $name.csr \
                -startdate $(date -ud "$from" +%y%m%d%H%M%SZ) -enddate $(date -ud "$until" +%y%m%d%H%M%SZ) \
                -out $name.pem
        }
        issue ca ca authority
        issue unrelated unrelated authority
        issue intermediate ca authority
        issue good ca server
        issue expired ca server '-20 days' '-10 days'
        issue notYetValid ca server '+10 days' '+20 days'
        issue wrongHost ca other
        issue selfSigned selfSigned server
        issue missingIntermediate intermediate server
        issue client ca client
        cat missingIntermediate.pem intermediate.pem > behindIntermediate.pem
        cp missingIntermediate.key behindIntermediate.key
        openssl pkey -in client.key -aes256 -passout pass:\(passphrase) -out client.encrypted.key
        openssl pkcs12 -export -in client.pem -inkey client.key -passout pass:\(passphrase) -out client.p12
        mkdir hashed
        cp ca.pem hashed/$(openssl x509 -in ca.pem -noout -hash).0
        """

    private static let configuration: String = """
        [req]
        distinguished_name = names
        [names]
        [ca]
        default_ca = signing
        [signing]
        database = index
        new_certs_dir = .
        rand_serial = yes
        default_md = sha256
        policy = policy
        [policy]
        commonName = supplied
        [authority]
        basicConstraints = critical, CA:true
        keyUsage = critical, keyCertSign, cRLSign
        [server]
        basicConstraints = CA:false
        extendedKeyUsage = serverAuth
        subjectAltName = DNS:localhost, IP:127.0.0.1, IP:::1, DNS:*.ferry.test
        [other]
        basicConstraints = CA:false
        extendedKeyUsage = serverAuth
        subjectAltName = DNS:other.invalid
        [client]
        basicConstraints = CA:false
        extendedKeyUsage = clientAuth

        """
}
