// The module is built even when its trait is off, so an #error here would fail every default build.
#if !OpenAPI
    import Ferry

    /// A placeholder that makes the compiler name the trait to enable.
    @available(*, unavailable, message: "Turn on the 'OpenAPI' trait where Package.swift depends on Ferry")
    public struct FerryOpenAPITransport {
        /// Has the adapter's parameters, since the compiler reports the trait only for a call that is otherwise right.
        public init(session: FerrySession? = nil) {}
    }
#endif
