internal import CFerryLibXML2
import FerryPlatform

/// Refuses to recurse when the thread's stack is nearly used up. Frame sizes differ too much for a depth limit to be
/// safe.
struct StackGuard {
    /// Far more stack than is used between two checks.
    private static let reserve: UInt = 96 << 10
    /// Ordinary queries stay within this, and never pay for asking where the stack ends.
    private static let unchecked: UInt = 24 << 10

    private var floor: UInt = ferry_stack_pointer() - unchecked
    private var isFloorReal: Bool = false

    @inline(__always)
    mutating func check() throws {
        if ferry_stack_pointer() < floor { try lowerFloor() }
    }

    @inline(never)
    private mutating func lowerFloor() throws {
        if !isFloorReal {
            isFloorReal = true
            floor = Self.endOfStack.map { $0 + Self.reserve } ?? floor - Self.reserve
            // A stack without a limit would grow until memory ran out.
            floor = max(floor, ferry_stack_pointer() - min(ferry_stack_pointer(), 64 << 20))
        }
        guard ferry_stack_pointer() >= floor else { throw FerryXMLQueryError.limit("The query recurses too deeply") }
    }

    private static var endOfStack: UInt? {
        #if canImport(Darwin)
            // Darwin reports the top of the stack, which grows downwards.
            let thread: pthread_t = pthread_self()
            return UInt(bitPattern: pthread_get_stackaddr_np(thread)) - UInt(pthread_get_stacksize_np(thread))
        #else
            var attributes = pthread_attr_t()
            guard ferry_pthread_getattr(pthread_self(), &attributes) == 0 else { return nil }
            defer { pthread_attr_destroy(&attributes) }
            var (lowest, size): (UnsafeMutableRawPointer?, Int) = (nil, 0)
            return pthread_attr_getstack(&attributes, &lowest, &size) == 0 ? UInt(bitPattern: lowest) : nil
        #endif
    }
}
