import Ferry
import FerryFoundationTypes
import Foundation
import Synchronization

/// Handles requests instead of the network, as a mock does. Subclass it, and list the class in `protocolClasses`.
///
/// Its responses are not cached, since only the protocol knows which user they belong to. ``cachedResponse`` is
/// therefore one that you stored yourself.
///
/// `protocolClasses` are consulted before each request and redirect. An upload's body is in `httpBodyStream`. Mark a
/// subclass's initializer `required`, as with Foundation on Linux.
open class URLProtocol: NSObject {
    private static let registered = Mutex<[URLProtocol.Type]>([])

    /// The client that receives the response, data and errors.
    open var client: (any URLProtocolClient)?

    /// The request to load.
    open private(set) var request: URLRequest

    /// What the session's cache holds for the request.
    open private(set) var cachedResponse: CachedURLResponse?

    /// The task that it loads for.
    open internal(set) var task: URLSessionTask?

    /// Makes a loader for one request.
    public required init(request: URLRequest, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?) {
        self.request = request
        self.cachedResponse = cachedResponse
        self.client = client
    }

    /// Makes a loader for a task's current request.
    public required convenience init(
        task: URLSessionTask, cachedResponse: CachedURLResponse?, client: (any URLProtocolClient)?
    ) {
        let request: URLRequest =
            (client as? ProtocolLoad)?.request ?? task.currentRequest ?? URLRequest(url: URL(filePath: "/"))
        self.init(request: request, cachedResponse: cachedResponse, client: client)
        self.task = task
    }

    /// Whether this class loads `request`.
    open class func canInit(with request: URLRequest) -> Bool { false }

    /// Whether this class loads the task's current request.
    open class func canInit(with task: URLSessionTask) -> Bool { task.currentRequest.map(canInit) ?? false }

    /// The form of the request that the loader is given.
    open class func canonicalRequest(for request: URLRequest) -> URLRequest { request }

    /// Whether two requests are equivalent for caching.
    open class func requestIsCacheEquivalent(_ a: URLRequest, to b: URLRequest) -> Bool { a.url == b.url }

    /// Starts loading. It is called on a queue of the loader's own, which has no run loop.
    open func startLoading() {
        client?.urlProtocol(
            self,
            didFailWithError: FerryError(.invalidConfiguration, "\(type(of: self)) does not override startLoading()"))
    }

    /// Stops loading. It is called on the same queue, once, however the load has ended.
    open func stopLoading() {}

    /// A value that has been set on a request.
    open class func property(forKey key: String, in request: URLRequest) -> Any? {
        request.properties[key]
    }

    /// Sets a value on a request. It must be a property-list value, or the request fails.
    ///
    /// Foundation on Linux loses such values, so they are kept in a `Ferry-Protocol-Properties` header, which Ferry
    /// never sends.
    open class func setProperty(_ value: Any, forKey key: String, in request: NSMutableURLRequest) {
        request.properties[key] = value
    }

    /// Removes a value from a request.
    open class func removeProperty(forKey key: String, in request: NSMutableURLRequest) {
        request.properties[key] = nil
    }

    /// Registers a class, which is consulted before those registered earlier. It applies to `URLSession.shared`, and to
    /// other sessions only for schemes other than http and https. Returns false if it is not a `URLProtocol` subclass.
    @discardableResult
    open class func registerClass(_ protocolClass: AnyClass) -> Bool {
        guard let type = protocolClass as? URLProtocol.Type else { return false }
        registered.withLock { $0 = [type] + $0.filter { $0 != type } }
        return true
    }

    /// Undoes ``registerClass(_:)``.
    open class func unregisterClass(_ protocolClass: AnyClass) {
        registered.withLock { $0.removeAll { $0 == protocolClass } }
    }

    fileprivate static var registeredClasses: [URLProtocol.Type] { registered.withLock { $0 } }
}

extension URLSession {
    /// The first protocol class that can handle the task's current request.
    func protocolClass(for task: URLSessionTask) throws -> URLProtocol.Type? {
        guard !(task is URLSessionWebSocketTask) else { return nil }
        guard task.currentRequest?.properties.isValid != false else {
            throw FerryError(
                .unsupportedSetting, "URLProtocol.setProperty takes only values that a property list can hold")
        }
        var candidates: [URLProtocol.Type] = try (settings.protocolClasses ?? []).map { candidate in
            guard let type = candidate as? URLProtocol.Type else {
                throw FerryError(
                    .unsupportedSetting,
                    "\(candidate) in protocolClasses does not subclass FerryURLSession's URLProtocol; its module must import FerryURLSession instead of FoundationNetworking"
                )
            }
            return type
        }
        let registered: [URLProtocol.Type] = URLProtocol.registeredClasses
        if !registered.isEmpty, isShared || !["http", "https"].contains(task.currentRequest?.url?.scheme?.lowercased())
        {
            candidates += registered
        }
        return candidates.first { $0.canInit(with: task) }
    }
}
